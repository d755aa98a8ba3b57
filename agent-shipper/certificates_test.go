package shipper_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

// fleet is a server that takes Puppet's certificates, and their CA.
type fleet struct {
	*testenv.Runtrail
	*testenv.PuppetCA
}

func TestWithPuppetsCertificates(t *testing.T) {
	t.Parallel()
	ca := testenv.NewPuppetCA(t)
	f := fleet{testenv.Start(t, func(c *server.Config) {
		c.DataDir, c.NATSListen, c.SSL, c.Relays = t.TempDir(), "127.0.0.1:0", ca.SSLDir("localhost"), []string{"compiler"}
	}), ca}
	t.Run("a shipper waits for one, is shut out with it, and takes up the next", f.checkLifeOfACertificate)
	t.Run("a run is stored under the certname", f.checkNodeName)
	t.Run("only named servers send for others", f.checkRelays)
	t.Run("a node can read nothing and write nothing else", f.checkConfinement)
}

func (f fleet) shipperOf(t *testing.T, ssl puppetssl.Settings) shipper.Config {
	config := onNode(t, f.NATSURL)
	config.SSL = ssl
	return config
}

func (f fleet) checkLifeOfACertificate(t *testing.T) {
	const runs = "SELECT reported_host FROM runs WHERE certname = 'young' ORDER BY ALL"
	config := f.shipperOf(t, f.SSLDir("young"))
	must(t, os.Remove(filepath.Join(config.SSL.Dir, "certs", "young.pem")))
	write(t, config.Report, reportAt(t, "first", 1))
	log, _ := follow(t, config)
	log.WaitFor(t, "sign its request")
	f.Issue(config.SSL, "young")
	f.WaitFor(t, runs, "first")

	f.Revoke("young", f.Config.SSL)
	log.WaitFor(t, "the server refuses this host's certificate")
	write(t, config.Report, reportAt(t, "second", 2))
	testenv.Eventually(t, "the run is spooled", func() bool {
		spooled, _ := filepath.Glob(filepath.Join(config.SpoolDir, "outbox", "*.gz"))
		return len(spooled) > 0
	})
	f.Expect(t, runs, "first")
	f.Issue(config.SSL, "young")
	f.WaitFor(t, runs, "first", "second")

	f.Issue(config.SSL, "young")
	testenv.Eventually(t, "it connects with the renewed one", func() bool { return strings.Count(log.String(), `msg="connected to NATS"`) == 3 })
}

func (f fleet) checkNodeName(t *testing.T) {
	config := f.shipperOf(t, f.SSLDir("true-name"))
	config.Heartbeat = time.Minute
	write(t, config.Report, reportOf(t, "alias"))
	must(t, once(t, config))
	f.WaitFor(t, "SELECT certname FROM stored_heartbeats", "true-name")
	f.WaitFor(t, "SELECT certname FROM runs WHERE 'alias' IN (certname, reported_host)", "true-name")
	if page := testenv.Get(t, f.URL+"/runs/"+f.Rows(t, "SELECT run_id FROM runs WHERE certname = 'true-name'")[0]); !strings.Contains(page, "<dd>alias") {
		t.Error("the run's page lacks the report's own name")
	}
}

func (f fleet) checkRelays(t *testing.T) {
	config := shipper.Config{NATS: queue.Address{URL: f.NATSURL}, SSL: f.SSLDir("upstart"), SpoolDir: t.TempDir(), ReportsDir: t.TempDir()}
	write(t, filepath.Join(config.ReportsDir, "relayed", "1.yaml"), reportOf(t, "relayed"))
	expectError(t, once(t, config), "add upstart to the server's --relays")

	asNode := f.shipperOf(t, config.SSL) // What is in the spool must not pass for its own.
	asNode.SpoolDir = config.SpoolDir
	expectError(t, once(t, asNode), "--relays")

	config.SSL = f.SSLDir("compiler")
	must(t, once(t, config))
	f.WaitFor(t, "SELECT certname FROM runs WHERE 'relayed' IN (certname, reported_host)", "relayed")

	expectError(t, once(t, shipper.Config{
		NATS: queue.Address{URL: strings.Replace(f.NATSURL, "tls:", "nats:", 1)}, SpoolDir: t.TempDir(), ReportsDir: config.ReportsDir,
	}), "begin --nats with tls://")
}

func (f fleet) checkConfinement(t *testing.T) {
	identity, err := f.SSLDir("nosy").Read()
	must(t, err)
	log, secure := testenv.NewOutput(t), identity.ClientConfig([]string{"localhost"})
	q, err := queue.Connect(queue.Address{URL: f.NATSURL}, "test", log.Logger(), nats.Secure(secure), nats.CustomInboxPrefix(queue.NodeInbox("nosy")))
	must(t, err)
	defer q.Close()
	batch, err := queue.Encode(queue.Record{Run: &run.Run{Certname: "victim", StartedAt: time.Now()}})
	must(t, err)

	if err := q.Send(t.Context(), queue.NodeSubject("victim"), batch); !errors.Is(err, queue.ErrDenied) {
		t.Errorf("sending as another node: %v", err)
	}
	for _, subject := range []string{">", "runs.>", queue.NodeSubject("nosy"), "_INBOX.>", queue.NodeInbox("victim") + ".>"} {
		_, err := q.Conn().SubscribeSync(subject)
		must(t, err)
		log.WaitFor(t, `Subscription to \"`+subject)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = q.Stream(ctx, "RUNTRAIL") }()
	log.WaitFor(t, `Publish to \"$JS.API.STREAM.INFO`)

	// JetStream writes its acknowledgement wherever the sender says.
	must(t, q.Conn().PublishMsg(&nats.Msg{
		Subject: queue.NodeSubject("nosy"), Reply: "runtrail.rejected", Data: batch, Header: nats.Header{queue.VersionHeader: {"1"}},
	}))
	f.WaitFor(t, "SELECT certname FROM runs WHERE 'victim' IN (certname, reported_host)", "nosy")
	if page := deliveryOf(t, f.Runtrail); len(page.SetAside) > 0 {
		t.Errorf("the node wrote to another stream: %v", page.SetAside)
	}

	secure.Certificates = nil
	if _, err := queue.Connect(queue.Address{URL: f.NATSURL}, "test", log.Logger(), nats.Secure(secure)); err == nil {
		t.Error("a client without a certificate was let in")
	}
}
