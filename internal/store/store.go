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
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// DefaultDatabase is used where the URL names none.
const DefaultDatabase = "runtrail"

// ParseURL reads an http, https or clickhouse (native protocol) URL.
func ParseURL(address string) (*clickhouse.Options, error) {
	// Checked first, because the driver's error would repeat the password.
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || strings.Contains(parsed.Path+parsed.Fragment, "@") {
		return nil, errors.New("the ClickHouse URL must look like http://USER:PASSWORD@HOST:8123/DATABASE or clickhouse://USER:PASSWORD@HOST:9000/DATABASE, with punctuation in the password percent-encoded")
	}
	options, err := clickhouse.ParseDSN(address)
	if err != nil {
		return nil, fmt.Errorf("read the ClickHouse URL: %w", err)
	}
	if options.Auth.Database == "" {
		options.Auth.Database = DefaultDatabase
	}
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
func Open(address string) (clickhouse.Conn, error) {
	options, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	return clickhouse.Open(options)
}

// OpenPatient is [Open] for statements that may take far longer than the driver's five minutes.
func OpenPatient(address string) (clickhouse.Conn, error) {
	options, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	options.ReadTimeout = max(options.ReadTimeout, time.Hour)
	return clickhouse.Open(options)
}

// IsUnreachable reports whether an error is the connection's, and not an answer.
func IsUnreachable(err error) bool {
	_, fromNetwork := errors.AsType[net.Error](err)
	return fromNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn)
}
