package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/dustin/go-humanize"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/backup"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/migrations"
	"github.com/runtrail/runtrail/query"
)

// neededRoom is about what an insert and its merge take.
const neededRoom = 64 << 20

// doctor looks at a server's settings and backends from outside. It starts nothing, and changes nothing.
type doctor struct {
	*Server
	token    string
	client   *api.Client
	notReady string
	overview *overview
	hosts    []clickHouseHost
}

type clickHouseHost struct {
	name string
	db   clickhouse.Conn
}

// Examine prints a line for each step that a run takes, and reports whether none is broken. The server's
// dependencies come before it and its embedded parts after it, so that the first broken step is the cause.
func Examine(ctx context.Context, config Config, token string, out io.Writer) bool {
	d := &doctor{Server: &Server{config: config}, token: token}
	defer d.Close()
	needed := []cli.Step{{Name: "settings", Check: d.settings}, {Name: "certificate", Check: d.certificates}, {Name: "revocation", Check: d.revocation}}
	var embedded []cli.Step
	if len(config.dataFolders()) > 0 {
		needed = append(needed, cli.Step{Name: "disk", Check: d.dataFolder})
	}
	if config.NATS.URL == "" {
		embedded = append(embedded, cli.Step{Name: "NATS", Check: d.embeddedNATS})
	} else {
		needed = append(needed, cli.Step{Name: "NATS", Check: d.nats}, cli.Step{Name: "stream", Check: d.stream})
	}
	if config.ClickHouseURL == "" {
		embedded = append(embedded, cli.Step{Name: "ClickHouse", Check: d.embeddedStore})
	} else {
		needed = append(needed, cli.Step{Name: "ClickHouse", Check: d.clickHouse}, cli.Step{Name: "schema", Check: d.schema},
			cli.Step{Name: "disk", Check: d.clickHouseDisks}, cli.Step{Name: "SQL", Check: d.sqlReader})
	}
	return cli.Checkup(ctx, out, slices.Concat(needed, []cli.Step{{Name: "server", Check: d.server}}, embedded, []cli.Step{{Name: "runs", Check: d.runs}, {Name: "delivery", Check: d.delivery}}))
}

func (d *doctor) settings(ctx context.Context) (string, error) {
	rules, err := d.config.readFiles()
	if err == nil {
		err = d.prepareHTTP()
	}
	if err == nil && d.config.ClickHouseURL == "" && d.config.ClickHouseLibrary != "" {
		_, err = chdb.Library(ctx, d.config.ClickHouseLibrary, d.config.Log)
	}
	if mistakes := d.front.Guard.Mistakes(); err == nil && len(mistakes) > 0 {
		err = cli.Note(strings.ReplaceAll(errors.Join(mistakes...).Error(), "\n", "; "))
	}
	return fmt.Sprintf("%s, %s", human.Count(len(rules.Rules), "alert rule"), human.Count(len(d.config.Policy.Accepted), "accepted finding")), err
}

func (d *doctor) certificates(context.Context) (_ string, err error) {
	var found []string
	if own := d.ownCertificate(); own != nil {
		if time.Now().After(own.NotAfter) {
			return "", fmt.Errorf("--tls-cert expired on %s: renew it", own.NotAfter.Format(time.DateOnly))
		}
		found = append(found, "HTTPS until "+own.NotAfter.Format(time.DateOnly))
	}
	if d.identity, err = d.natsIdentity(); err != nil {
		return "", err
	}
	if d.identity != nil {
		description, err := d.identity.Current().Describe()
		if err != nil {
			return "", err
		}
		found = append(found, "to shippers it is "+description)
	}
	if len(found) == 0 {
		return "none is in use", nil
	}
	return strings.Join(found, "; "), nil
}

func (d *doctor) dataFolder(context.Context) (string, error) {
	err := durable.Examine(d.config.DataDir, dataVersion, neededRoom)
	if err != nil && !errors.Is(err, durable.ErrOtherVersion) {
		return "", fmt.Errorf("%w; free some space, run this as the server's user, or choose another folder with --data", err)
	}
	if _, missing := os.Stat(filepath.Join(d.config.DataDir, d.config.dataFolders()[0])); err == nil && missing != nil {
		return "", cli.Note("no server has used " + d.config.DataDir + " yet, though one could: if one runs, it has another --data")
	}
	return d.config.DataDir + " can be written, and has room", err
}

func (d *doctor) nats(context.Context) (_ string, err error) {
	if d.queue, err = queue.Connect(d.config.NATS, "runtrail doctor", d.config.Log); err != nil {
		return "", err
	}
	d.onClose(d.queue.Close)
	conn := d.queue.Conn()
	return fmt.Sprintf("version %s at %s, for runs of up to %s", conn.ConnectedServerVersion(), conn.ConnectedAddr(), humanize.IBytes(uint64(conn.MaxPayload()))), nil
}

func (d *doctor) stream(ctx context.Context) (string, error) {
	return ingest.DescribeStreams(ctx, d.queue)
}

func (d *doctor) clickHouse(ctx context.Context) (string, error) {
	options, err := store.ParseURL(d.config.ClickHouseURL)
	if err != nil {
		return "", err
	}
	var found []string
	for _, host := range options.Addr {
		db, err := d.connect(d.config.ClickHouseURL, store.Only(host), store.AnyDatabase)
		if err != nil {
			return "", err
		}
		var version string
		if err := db.QueryRow(ctx, "SELECT version()").Scan(&version); err != nil {
			return "", fmt.Errorf("%s: %w; check that it is up, and the user and password in --clickhouse", host, store.WithoutURL(err))
		}
		d.hosts, found = append(d.hosts, clickHouseHost{host, db}), append(found, "version "+version+" at "+host)
	}
	return strings.Join(found, ", "), nil
}

func (d *doctor) schema(ctx context.Context) (string, error) {
	if err := backup.CheckWhole(ctx, d.config.ClickHouseURL); err != nil {
		return "", err
	}
	layout, err := migrations.Check(ctx, d.config.ClickHouseURL)
	return fmt.Sprintf("version %d, for %s", migrations.Latest(), layout), err
}

func (d *doctor) clickHouseDisks(ctx context.Context) (string, error) {
	var found []string
	for _, host := range d.hosts {
		var free uint64
		if host.db.QueryRow(ctx, "SELECT max(free_space) FROM system.disks").Scan(&free) != nil {
			return "", cli.Note("not checked: the user of --clickhouse may not read system.disks")
		}
		if free < neededRoom {
			return "", fmt.Errorf("ClickHouse at %s has %s free: make room, or shorten --retention", host.name, humanize.IBytes(free))
		}
		found = append(found, humanize.IBytes(free)+" free at "+host.name)
	}
	return strings.Join(found, ", "), nil
}

func (d *doctor) sqlReader(ctx context.Context) (string, error) {
	if d.config.ClickHouseReaderURL == "" {
		return "", cli.Note("ad-hoc SQL is off, for want of --clickhouse-reader")
	}
	db, err := d.connect(d.config.ClickHouseReaderURL, store.ReadOnly)
	if err == nil {
		_, err = query.NewReader(ctx, db)
	}
	switch {
	case errors.Is(err, query.ErrUnconfined), errors.Is(err, query.ErrOtherZone):
		return "", cli.Note(err.Error())
	case err != nil:
		return "", fmt.Errorf("%w; check the user and password in --clickhouse-reader", store.WithoutURL(err))
	}
	return "the reader may only read", nil
}
