package main

import (
	"cmp"
	"context"
	"fmt"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/runtrail/runtrail/internal/access"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/config"
	"github.com/runtrail/runtrail/internal/policy"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/telemetry"
)

type serveCommand struct {
	Data            string          `type:"path" placeholder:"DIR" help:"Where the embedded NATS and ClickHouse keep their data (${data})."`
	Listen          string          `default:"127.0.0.1:8470" placeholder:"ADDRESS" help:"Address of the dashboard, the API and POST /reports (${default})."`
	Retention       config.Duration `default:"90d" placeholder:"DURATION" help:"How long to keep runs (${default}); 0 keeps them all."`
	RetentionNotice config.Duration `default:"1h" placeholder:"DURATION" help:"When more runs have expired than in a usual day, such as after shortening --retention, how long to warn before deleting them (${default})."`

	NodeTTL    config.Duration `name:"node-ttl" default:"7d" placeholder:"DURATION" help:"Retire a node that has not been heard of for this long (${default}); 0 is never."`
	ShortLived []policy.Match  `placeholder:"PATTERN" help:"Nodes that come and go, and are never silent: names such as ci-*, or labels such as role=runner."`
	Accepted   string          `type:"path" placeholder:"FILE" help:"YAML list of findings to keep out of health, each with a match, a reason and an expiry. It is read again when it changes."`

	Rules         string          `group:"Alerts" type:"path" placeholder:"FILE" help:"YAML file of alert rules, in place of the built-in ones. It is read again when it changes."`
	RulesInterval config.Duration `group:"Alerts" default:"30s" placeholder:"DURATION" help:"How often the rules run (${default}); 0 is never."`
	Alertmanager  []config.Secret `group:"Alerts" placeholder:"URL" help:"Send alerts to this Alertmanager. Give it once for each member of a cluster."`
	Webhook       config.Secret   `group:"Alerts" placeholder:"URL" help:"Post alerts here when they fire or resolve, in the format of Alertmanager's webhooks."`
	ExternalURL   string          `name:"external-url" placeholder:"URL" help:"The dashboard's address as people reach it, for the links in alerts. By default, that of --listen."`
	TraceRuns     bool            `help:"Export each Puppet run as a trace of its own, to the collector that the OTEL_* variables name."`

	accessFlags
	config.RedactFlags

	NATSListen string `name:"nats-listen" default:"${nats_listen}" placeholder:"ADDRESS" help:"Address of the embedded NATS, for shippers (${nats_listen}). Off loopback, or with --ssldir, they need Puppet's certificates."`
	config.SSLFlags
	Relays                   []string `group:"Puppet's certificates" placeholder:"CERTNAME" help:"The servers whose shippers may send any node's runs."`
	AllowUnauthenticatedNATS bool     `group:"Puppet's certificates" name:"allow-unauthenticated-nats" help:"Let anyone who can reach --nats-listen read and write the queue."`

	NATS config.Secret `group:"Your own NATS" name:"nats" placeholder:"URL" help:"Use this NATS, with JetStream on, instead of the embedded one."`
	config.NATSFlags

	ClickHouse         config.Secret `group:"ClickHouse" name:"clickhouse" placeholder:"URL" help:"Use this ClickHouse instead of the embedded one: http://USER:PASSWORD@HOST:8123/DATABASE, or clickhouse:// for the native protocol."`
	ClickHouseReader   config.Secret `group:"ClickHouse" name:"clickhouse-reader" placeholder:"URL" help:"The same database as --clickhouse, as a user who has only SELECT on it, for ad-hoc SQL."`
	ClickHouseLibrary  string        `group:"ClickHouse" name:"clickhouse-library" type:"path" placeholder:"FILE" help:"A copy of libchdb.so for the embedded ClickHouse, instead of fetching one with npm."`
	AllowUnconfinedSQL bool          `group:"ClickHouse" name:"allow-unconfined-sql" help:"Allow ad-hoc SQL even where it could read more than the runs: without Landlock, or as a reader with other grants."`
}

type accessFlags struct {
	TLSCert                  string           `group:"Access" name:"tls-cert" and:"tls-pair" type:"path" placeholder:"FILE" help:"Serve HTTPS with this certificate and its chain."`
	TLSKey                   string           `group:"Access" name:"tls-key" and:"tls-pair" type:"path" placeholder:"FILE" help:"Its private key."`
	Htpasswd                 string           `group:"Access" type:"path" placeholder:"FILE" help:"The people who may read, as htpasswd -B writes them."`
	ProxyHeader              string           `group:"Access" placeholder:"NAME" help:"The header in which a proxy names the person that it has let in, such as X-Forwarded-User."`
	TrustedProxies           []access.Network `group:"Access" placeholder:"ADDRESS" help:"The addresses or ranges from which that header counts."`
	Admins                   []string         `group:"Access" placeholder:"NAME" help:"The people who may also retire nodes, import, and replay what is set aside."`
	ReportsHtpasswd          string           `group:"Access" type:"path" placeholder:"FILE" help:"The names and passwords with which Puppet Servers post reports."`
	Tokens                   string           `group:"Access" type:"path" placeholder:"FILE" help:"The scripts' tokens, as runtrail token writes them."`
	Hosts                    []string         `group:"Access" placeholder:"NAME" help:"Names that the server answers to, beside its host's, its certificate's and that of --external-url."`
	AllowUnauthenticatedHTTP bool             `group:"Access" name:"allow-unauthenticated-http" help:"Let anyone who can reach --listen read, send and administer."`
}

func (c *serveCommand) Help() string {
	return "For a URL that holds a secret, give @FILE, which stands for that file's content. Files of passwords, tokens and certificates are read again when they change."
}

func (c *serveCommand) config() server.Config {
	return server.Config{
		DataDir:   cmp.Or(c.Data, config.StateDir("runtrail")),
		Retention: time.Duration(c.Retention), RetentionNotice: time.Duration(c.RetentionNotice), Redaction: c.Redaction(),

		Listen: c.Listen, TLSCert: c.TLSCert, TLSKey: c.TLSKey, Hosts: c.Hosts, AllowUnauthenticatedHTTP: c.AllowUnauthenticatedHTTP,
		Access: access.Settings{
			Htpasswd: c.Htpasswd, ReportsHtpasswd: c.ReportsHtpasswd, Tokens: c.Tokens,
			ProxyHeader: c.ProxyHeader, TrustedProxies: c.TrustedProxies, Admins: c.Admins,
		},

		Policy: policy.Policy{NodeTTL: time.Duration(c.NodeTTL), ShortLived: c.ShortLived}, AcceptedFile: c.Accepted,
		Alerts: alert.Settings{
			File: c.Rules, Interval: time.Duration(c.RulesInterval),
			Alertmanagers: config.Strings(c.Alertmanager), Webhook: string(c.Webhook), ExternalURL: c.ExternalURL,
		},
		TraceRuns: c.TraceRuns,

		NATS: c.NATSAt(c.NATS), NATSListen: c.NATSListen, SSL: c.SSL(), Relays: c.Relays, AllowUnauthenticatedNATS: c.AllowUnauthenticatedNATS,

		ClickHouseURL: string(c.ClickHouse), ClickHouseReaderURL: string(c.ClickHouseReader),
		ClickHouseLibrary: c.ClickHouseLibrary, AllowUnconfinedSQL: c.AllowUnconfinedSQL,
		Log: telemetry.Logger(),
	}
}

// startServer also turns on the process's traces. Stop ends both.
func startServer(ctx context.Context, config server.Config) (s *server.Server, stop func(), err error) {
	if config.Alerts.File+config.AcceptedFile+config.TLSCert != "" || config.Access.On() {
		signal.Ignore(syscall.SIGHUP) // People send it to reload, which happens by itself.
	}
	// It is never touched. It spaces the collections of a heap that is small and turns over fast.
	ballast := make([]byte, 32<<20)
	flush, err := telemetry.Start(ctx, "runtrail", config.Log)
	if err != nil {
		return nil, nil, err
	}
	s, err = server.Start(ctx, config)
	return s, func() {
		s.Close()
		flush()
		runtime.KeepAlive(ballast)
	}, err
}

func (c *serveCommand) Run() error {
	ctx := untilSignal()
	s, stop, err := startServer(ctx, c.config())
	if err != nil && ctx.Err() != nil {
		return nil // It was told to stop while it started.
	} else if err != nil {
		return err
	}
	defer stop()
	if s.NATSURL != "" {
		fmt.Println("Shippers: ", s.NATSURL)
	}
	fmt.Println("Dashboard:", s.URL)
	return s.Wait(ctx)
}
