package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/embedded/chdb"
	"github.com/runtrail/runtrail/internal/embedded/natsd"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations"
)

func (s *Server) openQueue(ctx context.Context) (err error) {
	var options []nats.Option
	if s.config.NATSURL == "" {
		embedded, err := natsd.Start(ctx, filepath.Join(s.config.DataDir, "nats"), s.config.NATSListen, s.config.Log)
		if err != nil {
			return fmt.Errorf("start the embedded NATS: %w; choose another address with --nats-listen, or use a running server with --nats", err)
		}
		s.onClose(embedded.Close)
		s.NATSURL = "nats://" + s.announce(embedded.Addr(), "--nats-listen")
		options = append(options, nats.InProcessServer(embedded))
	}
	if s.queue, err = queue.Connect(s.config.NATSURL, "runtrail", s.config.Log, options...); err != nil {
		return err
	}
	s.onClose(s.queue.Close)
	return nil
}

func (s *Server) openStore(ctx context.Context) error {
	writerURL, readerURL, err := s.clickHouseURLs(ctx)
	if err != nil {
		return err
	}
	if err := migrations.Apply(ctx, writerURL); err != nil {
		return err
	}
	for name, pool := range map[string]*clickhouse.Conn{"ingest": &s.db, "pages": &s.pagesDB, "watch": &s.watchDB} {
		if *pool, err = s.openPool(ctx, name, writerURL); err != nil {
			return err
		}
	}
	if readerURL == "" {
		s.config.Log.Warn(s.sqlOff)
		return nil
	}
	if s.reader, err = s.openPool(ctx, "sql", readerURL); err != nil {
		return fmt.Errorf("--clickhouse-reader: %w", err)
	}
	return nil
}

func (s *Server) openPool(ctx context.Context, name, url string) (clickhouse.Conn, error) {
	pool, err := store.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	s.onClose(func() { _ = pool.Close() })
	return store.Observe(pool, name, s.metrics)
}

// clickHouseURLs starts the embedded engine unless there is an external one. The
// reader's URL is empty where ad-hoc SQL would not be safe.
func (s *Server) clickHouseURLs(ctx context.Context) (writer, reader string, err error) {
	if s.config.ClickHouseURL != "" {
		s.sqlOff = "ad-hoc SQL is off: give runtrail serve a read-only ClickHouse user with --clickhouse-reader"
		return s.config.ClickHouseURL, s.config.ClickHouseReaderURL, nil
	}
	if s.config.ClickHouseReaderURL != "" {
		return "", "", errors.New("--clickhouse-reader goes with --clickhouse: the embedded ClickHouse has a reader of its own")
	}
	engine, err := chdb.Start(ctx, chdb.Options{
		Dir: filepath.Join(s.config.DataDir, "clickhouse"), Library: s.config.ClickHouseLibrary, Log: s.config.Log,
	})
	if err != nil {
		return "", "", err
	}
	s.onClose(engine.Close)
	if chdb.Confined() || s.config.AllowUnconfinedSQL {
		reader = engine.ReaderURL(store.DefaultDatabase)
	}
	s.sqlOff = "ad-hoc SQL is off: without Landlock (Linux 5.19 or later) a query could read any file that runtrail serve can. " +
		"Start it with --allow-unconfined-sql to accept that"
	return engine.WriterURL(store.DefaultDatabase), reader, nil
}
