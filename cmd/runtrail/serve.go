package main

import (
	"cmp"
	"context"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/config"
	"github.com/runtrail/runtrail/internal/policy"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/telemetry"
)

type serveCommand struct {
	Data      string          `type:"path" placeholder:"DIR" help:"Where the embedded NATS and ClickHouse keep their data (${data})."`
	Listen    string          `default:"127.0.0.1:8470" placeholder:"ADDRESS" help:"Address of the dashboard, the API and POST /reports (${default})."`
	Retention config.Duration `default:"90d" placeholder:"DURATION" help:"How long to keep runs (${default}); 0 keeps them all."`

	NodeTTL    config.Duration `name:"node-ttl" default:"7d" placeholder:"DURATION" help:"Retire a node that has not been heard of for this long (${default}); 0 is never."`
	ShortLived []policy.Match  `placeholder:"PATTERN" help:"Nodes that come and go, and are never silent: names such as ci-*, or labels such as role=runner."`
	Accepted   string          `type:"path" placeholder:"FILE" help:"YAML list of findings to keep out of health, each with a match, a reason and an expiry. It is read again when it changes."`

	Rules         string          `type:"path" placeholder:"FILE" help:"YAML file of alert rules, in place of the built-in ones. It is read again when it changes."`
	RulesInterval config.Duration `default:"30s" placeholder:"DURATION" help:"How often the rules run (${default}); 0 is never."`
	Alertmanager  []string        `placeholder:"URL" help:"Send alerts to this Alertmanager. Give it once for each member of a cluster."`
	Webhook       string          `placeholder:"URL" help:"Post alerts here when they fire or resolve, in the format of Alertmanager's webhooks."`
	ExternalURL   string          `name:"external-url" placeholder:"URL" help:"The dashboard's address as people reach it, for the links in alerts. By default, that of --listen."`
	TraceRuns     bool            `help:"Export each Puppet run as a trace of its own, to the collector that the OTEL_* variables name."`

	NATSListen string `name:"nats-listen" default:"${nats_listen}" placeholder:"ADDRESS" help:"Address of the embedded NATS, for shippers (${nats_listen})."`
	NATS       string `name:"nats" placeholder:"URL" help:"Use this NATS, with JetStream on, instead of the embedded one."`

	ClickHouse         string `name:"clickhouse" placeholder:"URL" help:"Use this ClickHouse instead of the embedded one: http://USER:PASSWORD@HOST:8123/DATABASE, or clickhouse:// for the native protocol."`
	ClickHouseReader   string `name:"clickhouse-reader" placeholder:"URL" help:"The same database as --clickhouse, as a read-only user, for ad-hoc SQL."`
	ClickHouseLibrary  string `name:"clickhouse-library" type:"path" placeholder:"FILE" help:"A copy of libchdb.so for the embedded ClickHouse, instead of fetching one with npm."`
	AllowUnconfinedSQL bool   `name:"allow-unconfined-sql" help:"Allow ad-hoc SQL on the embedded ClickHouse even without Landlock, where a query can read any file that this user can."`
}

func (c *serveCommand) config() server.Config {
	return server.Config{
		DataDir: cmp.Or(c.Data, config.StateDir("runtrail")), Listen: c.Listen, Retention: time.Duration(c.Retention),
		Policy: policy.Policy{NodeTTL: time.Duration(c.NodeTTL), ShortLived: c.ShortLived}, AcceptedFile: c.Accepted,
		Alerts: alert.Settings{
			File: c.Rules, Interval: time.Duration(c.RulesInterval), Alertmanagers: c.Alertmanager, Webhook: c.Webhook, ExternalURL: c.ExternalURL,
		},
		TraceRuns: c.TraceRuns,
		NATSURL:   c.NATS, NATSListen: c.NATSListen,
		ClickHouseURL: c.ClickHouse, ClickHouseReaderURL: c.ClickHouseReader,
		ClickHouseLibrary: c.ClickHouseLibrary, AllowUnconfinedSQL: c.AllowUnconfinedSQL,
		Log: telemetry.Logger(),
	}
}

// startServer also turns on the process's traces. Stop ends both.
func startServer(ctx context.Context, config server.Config) (s *server.Server, stop func(), err error) {
	if config.Alerts.File != "" || config.AcceptedFile != "" {
		signal.Ignore(syscall.SIGHUP) // People send it to reload, which happens by itself.
	}
	flush, err := telemetry.Start(ctx, "runtrail", config.Log)
	if err != nil {
		return nil, nil, err
	}
	s, err = server.Start(ctx, config)
	return s, func() {
		s.Close()
		flush()
	}, err
}

func (c *serveCommand) Run() error {
	ctx := untilSignal()
	s, stop, err := startServer(ctx, c.config())
	if err != nil {
		return err
	}
	defer stop()
	if s.NATSURL != "" {
		fmt.Println("Shippers: ", s.NATSURL)
	}
	fmt.Println("Dashboard:", s.URL)
	return s.Wait(ctx)
}
