package main

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/testenv"
)

// outage is long enough for every shipper to have reached its longest wait.
const outage = 20 * time.Second

// measureReturn starts the server under a fleet of shippers that each have a run waiting, and a
// certificate. They are the shipper's own code, all in this process.
func measureReturn(ctx context.Context, s site, shippers int) (err error) {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	ca := testenv.NewPuppetCA(s)
	progress("spooling a run for each of %d shippers", shippers)
	configs, err := spoolFleet(ctx, ca, address, shippers)
	if err != nil {
		return err
	}
	// The server's part of a handshake costs what it does with Puppet's default key.
	ca.NewKey = func() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, 4096) }
	own := ca.SSLDir("127.0.0.1")

	running, stop := context.WithCancel(ctx)
	fleet, running := errgroup.WithContext(running)
	defer func() {
		stop()
		err = errors.Join(err, fleet.Wait())
	}()
	for _, config := range configs {
		fleet.Go(func() error { return shipper.Run(running, config) })
	}
	if err := pause(running, outage); err != nil {
		return err
	}
	began := time.Now()
	server, err := s.serve(ctx, s.path("fleet-data"), "--retention=0", "--nats-listen", address, "--ssldir", own.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	patient, giveUp := context.WithTimeoutCause(running, 5*time.Minute, errors.New("not all of the shippers get through"))
	defer giveUp()
	load, err := server.processes().measure(running, func() error { return server.waitForRuns(patient, shippers) })
	if err == nil {
		printRow(fmt.Sprintf("%d return at once, until all their runs are stored", shippers),
			fmt.Sprintf("%s, and %s in the server", seconds(time.Since(began)), megabytes(load.peakMemory)))
	}
	return err
}

func spoolFleet(ctx context.Context, ca *testenv.PuppetCA, address string, shippers int) ([]shipper.Config, error) {
	text, err := labYAML(0)
	if err != nil {
		return nil, err
	}
	configs := make([]shipper.Config, shippers)
	for node := range configs {
		ssl := ca.SSLDir(certname(node))
		configs[node] = shipper.Config{
			NATS: queue.Address{URL: "tls://" + address}, SSL: ssl, Heartbeat: 5 * time.Minute, Log: slog.New(slog.DiscardHandler),
			Report: filepath.Join(ssl.Dir, "last_run_report.yaml"), SpoolDir: filepath.Join(ssl.Dir, "spool"),
		}
		if err := os.WriteFile(configs[node].Report, ofNode(text, certname(node)), 0o600); err != nil {
			return nil, err
		}
	}
	return configs, share(ctx, clients, configs, func(ctx context.Context, config shipper.Config) error {
		config.Once = true
		_ = shipper.Run(ctx, config) // It fails, as nothing listens yet.
		return nil
	})
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// TempDir and Fatal make a site the owner of a CA.
func (s site) TempDir() string {
	dir, err := os.MkdirTemp(s.dir, "ssl-")
	if err != nil {
		s.Fatal(err)
	}
	return dir
}

func (s site) Fatal(args ...any) {
	progress("%s", fmt.Sprint(args...))
	s.remove()
	os.Exit(1)
}
