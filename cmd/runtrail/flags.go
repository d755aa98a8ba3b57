package main

import (
	"cmp"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/cli/config"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/internal/telemetry"
	"github.com/runtrail/runtrail/migrations"
)

// This file has the server's flags, in the sets that its roles share.

type flagSet interface{ apply(*server.Config) }

func configOf(role server.Role, sets ...flagSet) server.Config {
	c := server.Config{Role: role, Log: telemetry.Logger()}
	for _, set := range sets {
		set.apply(&c)
	}
	return c
}

// receiverFlags are for every role, since each takes runs over HTTP.
type receiverFlags struct {
	Listen    string           `default:"${listen}" placeholder:"ADDRESS" help:"${listen_help}"`
	Retention config.Retention `default:"90d" placeholder:"DURATION" help:"How long to keep runs (${default}); 0 keeps them all."`

	TLSCert                  string          `group:"Access" name:"tls-cert" and:"tls-pair" type:"path" placeholder:"FILE" help:"Serve HTTPS with this certificate and its chain."`
	TLSKey                   string          `group:"Access" name:"tls-key" and:"tls-pair" type:"path" placeholder:"FILE" help:"Its private key."`
	Access                   access.Settings `embed:""`
	Hosts                    []string        `group:"Access" placeholder:"NAME" help:"Names that the server answers to, beside its host's, its certificate's and that of --external-url."`
	AllowUnauthenticatedHTTP bool            `group:"Access" name:"allow-unauthenticated-http" help:"Let anyone who can reach --listen read, send and administer."`
	config.RedactFlags
}

func (f receiverFlags) apply(c *server.Config) {
	c.Listen, c.Retention, c.Redaction, c.Access = f.Listen, time.Duration(f.Retention), f.Redaction(), f.Access
	c.TLSCert, c.TLSKey, c.Hosts, c.AllowUnauthenticatedHTTP = f.TLSCert, f.TLSKey, f.Hosts, f.AllowUnauthenticatedHTTP
}

type ingestFlags struct {
	RetentionNotice config.Duration `default:"1h" placeholder:"DURATION" help:"When more runs have expired than in a usual day, such as after shortening --retention, how long to warn before deleting them (${default})."`
	TraceRuns       bool            `help:"Export each Puppet run as a trace of its own, to the collector that the OTEL_* variables name."`
}

func (f ingestFlags) apply(c *server.Config) {
	c.RetentionNotice, c.TraceRuns = time.Duration(f.RetentionNotice), f.TraceRuns
}

type webFlags struct {
	NodeTTL    config.Duration `name:"node-ttl" default:"7d" placeholder:"DURATION" help:"Retire a node that has not been heard of for this long (${default}); 0 is never."`
	ShortLived []policy.Match  `placeholder:"PATTERN" help:"Nodes that come and go, and are never silent: names such as ci-*, or labels such as role=runner."`
	Accepted   string          `type:"path" placeholder:"FILE" help:"YAML list of findings to keep out of health, each with a match, a reason and an expiry. It is read again when it changes."`
	GitURL     string          `name:"git-url" placeholder:"URL" help:"The control repository's page on your Git host, to which commits and manifests then link."`

	Rules         string          `group:"Alerts" type:"path" placeholder:"FILE" help:"YAML file of alert rules, in place of the built-in ones. It is read again when it changes."`
	RulesInterval config.Duration `group:"Alerts" default:"30s" placeholder:"DURATION" help:"How often the rules run (${default}); 0 is never."`
	Alertmanager  []config.Secret `group:"Alerts" placeholder:"URL" help:"Send alerts to this Alertmanager. Give it once for each member of a cluster."`
	Webhook       config.Secret   `group:"Alerts" placeholder:"URL" help:"Post alerts here when they fire or resolve, in the format of Alertmanager's webhooks."`
	ExternalURL   string          `name:"external-url" placeholder:"URL" help:"The dashboard's address as people reach it, for the links in alerts. By default, that of --listen."`

	ClickHouseReader   config.Secret `group:"ClickHouse" name:"clickhouse-reader" placeholder:"URL" help:"The same database as --clickhouse, as a user who has only SELECT on it, for ad-hoc SQL."`
	AllowUnconfinedSQL bool          `group:"ClickHouse" name:"allow-unconfined-sql" help:"Allow ad-hoc SQL even where it could read more than the runs: without Landlock, or as a reader with other grants."`
}

func (f webFlags) apply(c *server.Config) {
	c.Policy, c.AcceptedFile = policy.Policy{NodeTTL: time.Duration(f.NodeTTL), ShortLived: f.ShortLived}, f.Accepted
	c.Alerts = alert.Settings{
		File: f.Rules, Interval: time.Duration(f.RulesInterval),
		Alertmanagers: config.Strings(f.Alertmanager), Webhook: string(f.Webhook), ExternalURL: f.ExternalURL,
	}
	c.GitURL = f.GitURL
	c.ClickHouseReaderURL, c.AllowUnconfinedSQL = string(f.ClickHouseReader), f.AllowUnconfinedSQL
}

type natsFlags struct {
	NATS         config.Secret `group:"Your own NATS" name:"nats" placeholder:"URL" help:"A NATS with JetStream on, in place of the embedded one. List a cluster's servers with commas."`
	NATSReplicas uint8         `group:"Your own NATS" name:"nats-replicas" placeholder:"N" help:"How many of its servers keep a copy of the queue, such as 3. By default a new stream has 1, and one that exists keeps its own."`
	Login        queue.Address `embed:""`
}

func (f natsFlags) apply(c *server.Config) {
	f.Login.URL = string(f.NATS)
	c.NATS, c.NATSReplicas = f.Login, int(f.NATSReplicas)
}

type clickHouseFlags struct {
	ClickHouse config.Secret `group:"ClickHouse" name:"clickhouse" placeholder:"URL" help:"A ClickHouse in place of the embedded one: http://USER:PASSWORD@HOST:8123/DATABASE, or clickhouse:// for the native protocol. List all of a cluster's hosts, with commas."`
}

func (f clickHouseFlags) apply(c *server.Config) { c.ClickHouseURL = string(f.ClickHouse) }

type layoutFlags struct {
	ClickHouseCluster    string `group:"ClickHouse" name:"clickhouse-cluster" placeholder:"NAME" help:"Shard a new database by node, over this cluster of ClickHouse's remote_servers."`
	ClickHouseReplicated bool   `group:"ClickHouse" name:"clickhouse-replicated" help:"Give a new database replicated tables, which need Keeper and the macros shard and replica."`
}

func (f layoutFlags) apply(c *server.Config) {
	c.Layout = migrations.Layout{Cluster: f.ClickHouseCluster, Replicated: f.ClickHouseReplicated}
}

type dataFlags struct {
	Data              string `type:"path" placeholder:"DIR" help:"Where the embedded NATS and ClickHouse keep their data (/var/lib/runtrail for root, else ~/.local/share/runtrail)."`
	ClickHouseLibrary string `group:"ClickHouse" name:"clickhouse-library" type:"path" placeholder:"FILE" help:"A copy of libchdb.so for the embedded ClickHouse, in place of the package's or of fetching one with npm."`
}

func (f dataFlags) apply(c *server.Config) {
	c.DataDir, c.ClickHouseLibrary = cmp.Or(f.Data, config.StateDir("runtrail")), f.ClickHouseLibrary
}

type gateFlags struct {
	NATSListen               string             `name:"nats-listen" default:"${nats_listen}" placeholder:"ADDRESS" help:"Address of the embedded NATS, for shippers (${nats_listen}). Off loopback, or with --ssldir, they need Puppet's certificates."`
	SSL                      puppetssl.Settings `embed:""`
	Relays                   []string           `group:"Puppet's certificates" placeholder:"CERTNAME" help:"The servers whose shippers may send any node's runs."`
	AllowUnauthenticatedNATS bool               `group:"Puppet's certificates" name:"allow-unauthenticated-nats" help:"Let anyone who can reach --nats-listen read and write the queue."`
}

func (f gateFlags) apply(c *server.Config) {
	c.NATSListen, c.SSL, c.Relays, c.AllowUnauthenticatedNATS = f.NATSListen, f.SSL, f.Relays, f.AllowUnauthenticatedNATS
}
