// Package store connects to ClickHouse, embedded or external, by its URL.
package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

const (
	// DefaultDatabase is used where the URL names none.
	DefaultDatabase = "runtrail"
	// ShardSuffix ends the name of the table that has a server's part of a sharded one.
	ShardSuffix = "_shard"
	// ZoneSetting must be UTC. A view's parameter passes as text in the session's zone, and is read in UTC.
	ZoneSetting = "session_timezone"
)

var furtherHosts = regexp.MustCompile(`^([^/]*//(?:[^/]*@)?[^/,]*),[^/?]*`)

// ParseURL reads an http, https or clickhouse (native protocol) URL. Of several hosts, the first that answers is used.
func ParseURL(address string) (*clickhouse.Options, error) {
	// Checked first, because the driver's error would repeat the password.
	if parsed, err := url.Parse(furtherHosts.ReplaceAllString(address, "$1")); err != nil || parsed.Host == "" || strings.Contains(parsed.Path+parsed.Fragment, "@") {
		return nil, errors.New("the ClickHouse URL must look like http://USER:PASSWORD@HOST:8123/DATABASE or clickhouse://USER:PASSWORD@HOST:9000/DATABASE, with punctuation in the password percent-encoded")
	}
	options, err := clickhouse.ParseDSN(address)
	if err != nil {
		return nil, fmt.Errorf("read the ClickHouse URL: %w", err)
	}
	if options.Auth.Database == "" {
		options.Auth.Database = DefaultDatabase
	}
	options.Settings[ZoneSetting] = "UTC"
	if options.ConnMaxLifetime == 0 {
		options.ConnMaxLifetime = time.Minute
	}
	options.DialStrategy = func(ctx context.Context, id int, options *clickhouse.Options, dial clickhouse.Dial) (clickhouse.DialResult, error) {
		return clickhouse.DefaultDialStrategy(HideDeadline(ctx), id, options, dial)
	}
	return options, nil
}

// HideDeadline returns a context that ends when ctx does, without saying when. The
// driver turns a deadline into a setting, which ClickHouse refuses from a read-only user.
func HideDeadline(ctx context.Context) context.Context { return hiddenDeadline{ctx} }

type hiddenDeadline struct{ context.Context }

func (hiddenDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// Open returns a pool, which connects when it is used.
func Open(address string, adjust ...func(*clickhouse.Options)) (clickhouse.Conn, error) {
	options, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	for _, change := range adjust {
		change(options)
	}
	return clickhouse.Open(options)
}

// Patient is for a pool whose statements may take far longer than the driver's five minutes.
func Patient(options *clickhouse.Options) { options.ReadTimeout = max(options.ReadTimeout, time.Hour) }

// AnyDatabase is for a pool that must work before Runtrail's database exists.
func AnyDatabase(options *clickhouse.Options) { options.Auth.Database = "" }

// ReadOnly is for a pool whose user may not be allowed to choose a zone.
func ReadOnly(options *clickhouse.Options) { delete(options.Settings, ZoneSetting) }

// Only is for a pool of one of the hosts that the URL lists.
func Only(host string) func(*clickhouse.Options) {
	return func(options *clickhouse.Options) { options.Addr = []string{host} }
}

// Some of ClickHouse's error codes.
const (
	UnknownTable     = 60
	UnknownDatabase  = 81
	TooManyRows      = 158
	UnknownParameter = 456
	AccessDenied     = 497
)

// HasCode reports whether ClickHouse refused with one of the codes.
func HasCode(err error, codes ...int32) bool {
	refusal, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// IsUnreachable reports whether an error is the connection's, and not an answer.
func IsUnreachable(err error) bool {
	_, fromNetwork := errors.AsType[net.Error](err)
	return fromNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn)
}

// WithoutURL returns the cause of a failed request, without its address, which can hold a secret.
func WithoutURL(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

// Each reads a query's rows a few at a time, for a result that may be too large to hold.
func Each[Row any](ctx context.Context, db clickhouse.Conn, statement string, visit func(*Row) error) error {
	rows, err := db.Query(clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"max_block_size": 1024, "max_threads": 1, "max_query_size": maxQuerySize})), statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		row := new(Row)
		if err := rows.ScanStruct(row); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
