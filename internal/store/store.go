// Package store connects to ClickHouse, embedded or external, by its URL.
package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// DefaultDatabase is used where the URL names none.
const DefaultDatabase = "runtrail"

// ParseURL reads an http, https or clickhouse (native protocol) URL.
func ParseURL(address string) (*clickhouse.Options, error) {
	// Checked first, because the driver's error would repeat the password.
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" {
		return nil, errors.New("the ClickHouse URL must look like http://USER:PASSWORD@HOST:8123/DATABASE or clickhouse://USER:PASSWORD@HOST:9000/DATABASE")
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
	return options, nil
}

// Open returns a pool of connections, once the server has answered on one.
func Open(ctx context.Context, address string) (clickhouse.Conn, error) {
	options, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	conn, err := clickhouse.Open(options)
	if err != nil {
		return nil, err
	}
	if err := conn.Ping(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("connect to ClickHouse at %s: %w", options.Addr[0], err), conn.Close())
	}
	return conn, nil
}
