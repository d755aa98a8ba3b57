package shipper

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// expiryInterval is how often the certificates are read while no run can have replaced them.
const expiryInterval = 5 * time.Minute

// expiries tells the server when this host's certificates expire. Like heartbeats, they are not spooled.
type expiries struct {
	ssl    puppetssl.Settings
	link   *link
	teller puppetssl.Teller
	// report is nil on a server.
	report *lastReport
}

func newExpiries(config Config, sources []source, link *link) *expiries {
	report, _ := sources[len(sources)-1].(*lastReport)
	return &expiries{ssl: config.SSL, link: link, report: report}
}

func (e *expiries) follow(ctx context.Context) {
	var (
		lastRun inputFile
		readAt  time.Time
	)
	for running := true; running; running = pace.Sleep(ctx, watchInterval) {
		newest := lastRun
		if e.report != nil {
			newest, _ = e.report.find()
		}
		// The sender logs the same errors.
		if (newest.stamp != lastRun.stamp || time.Since(readAt) > expiryInterval) && e.tell(ctx) == nil {
			lastRun, readAt = newest, time.Now()
		}
	}
}

func (e *expiries) tell(ctx context.Context) error {
	return e.teller.Tell(e.ssl.Expiries(hostName()), func(read *run.Certificates) error {
		return e.link.sendNow(ctx, queue.Record{Certificates: read})
	})
}

// signedCertificates are those that a CA on this host has signed. They speak for the nodes that have no shipper.
type signedCertificates struct{ *folder }

var signedFormat = &format{
	flag: "the CA's signed certificates", extensions: []string{".pem"},
	parse: func(path string, text []byte) ([]queue.Record, error) {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		signed, err := puppetssl.FirstToExpire(run.OwnCertificate, text, info.ModTime())
		// It counts as read when it was written, so that it never outdoes what the node itself says.
		read := &run.Certificates{Certname: signed.Subject, ReadAt: signed.WrittenAt, All: []run.Certificate{signed}}
		if err == nil {
			err = read.Validate()
		}
		return []queue.Record{{Certificates: read}}, err
	},
}

// poll does not complain of the folder, since nobody has asked for it.
func (s signedCertificates) poll(ctx context.Context, c *collector) error {
	if err := s.visit(ctx, c); errors.Is(err, errNotSpooled) {
		return err
	}
	return nil
}

func (s signedCertificates) checkStep(Config) cli.Step {
	return cli.Step{Name: "CA", Check: func(context.Context) (string, error) {
		if _, err := os.ReadDir(s.path); err != nil {
			return "", cli.Note("only nodes with a shipper can tell when their certificates expire: " + withPermissionHint(err).Error())
		}
		return "the nodes' certificates in " + s.path + " can be read", nil
	}}
}

func (signedCertificates) whyNoReports([]puppetconf.Layout) error { return nil }
