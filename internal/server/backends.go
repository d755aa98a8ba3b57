package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/embedded/chdb"
	"github.com/runtrail/runtrail/internal/embedded/natsd"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations"
	"github.com/runtrail/runtrail/query"
)

const (
	natsFolder       = "nats"
	clickHouseFolder = "clickhouse"
	pingTimeout      = 8 * time.Second
)

func (s *Server) openQueue(ctx context.Context) error {
	gate, certname, err := s.openGate()
	if err != nil {
		return err
	}
	if s.config.NATS.URL == "" {
		s.ingest.Queue, err = s.startNATS(ctx, gate, certname)
	} else {
		s.ingest.Queue, err = queue.Connect(s.config.NATS, "runtrail", s.config.Log)
	}
	if err != nil {
		return err
	}
	s.onClose(s.ingest.Queue.Close)
	return ingest.CreateStreams(ctx, s.ingest.Queue)
}

func (s *Server) startNATS(ctx context.Context, gate *natsd.Gate, certname string) (*queue.Queue, error) {
	if s.config.NATS.HasCredentials() {
		return nil, errors.New("--nats-creds, --nats-nkey, --nats-cert and --nats-ca go with --nats; for the embedded NATS, see --ssldir")
	}
	embedded, err := natsd.Start(ctx, natsd.Options{
		Dir: filepath.Join(s.config.DataDir, natsFolder), Address: s.config.NATSListen, Gate: gate, Log: s.config.Log,
	})
	if errors.Is(err, syscall.ENOSPC) {
		return nil, fmt.Errorf("start the embedded NATS: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("start the embedded NATS: %w; choose another address with --nats-listen, or use a running server with --nats", err)
	}
	s.onClose(embedded.Close)
	if s.NATSURL = "nats://" + reachable(embedded.Addr(), ""); gate != nil {
		s.NATSURL = "tls://" + reachable(embedded.Addr(), certname)
	}
	q, err := queue.Connect(queue.Address{}, "runtrail", s.config.Log, embedded.OwnClient()...)
	if err == nil {
		embedded.OnFailure(q.Refuse)
	}
	return q, err
}

func (s *Server) openStore(ctx context.Context) error {
	writerURL, readerURL, err := s.clickHouseURLs(ctx)
	if err != nil {
		return err
	}
	if err := s.patiently(ctx, func() error { return migrations.Apply(ctx, writerURL) }); err != nil {
		return err
	}
	for name, pool := range map[string]*clickhouse.Conn{"ingest": &s.ingest.DB, "pages": &s.pagesDB, "watch": &s.watchDB} {
		if *pool, err = s.openPool(name, writerURL, store.Open); err != nil {
			return err
		}
	}
	if s.judgeDB, err = s.openPool("judge", writerURL, store.OpenPatient); err != nil {
		return err
	}
	if readerURL != "" {
		if err := s.openReader(ctx, readerURL); err != nil {
			return fmt.Errorf("--clickhouse-reader: %w", err)
		}
	}
	if s.reader == nil {
		s.config.Log.Warn(s.sqlOff)
	}
	return nil
}

func (s *Server) openReader(ctx context.Context, url string) error {
	pool, err := s.openPool("sql", url, store.Open)
	if err != nil {
		return err
	}
	err = s.patiently(ctx, func() (err error) {
		s.reader, err = query.NewReader(ctx, pool)
		return err
	})
	if !errors.Is(err, query.ErrUnconfined) {
		return err
	}
	if !s.config.AllowUnconfinedSQL {
		s.reader, s.sqlOff = nil, fmt.Sprintf("ad-hoc SQL is off, because %v. Mend the user of --clickhouse-reader, or accept that with --allow-unconfined-sql", err)
	}
	return nil
}

func (s *Server) openPool(name, url string, open func(string) (clickhouse.Conn, error)) (clickhouse.Conn, error) {
	pool, err := open(url)
	if err != nil {
		return nil, err
	}
	s.onClose(func() { _ = pool.Close() })
	if s.embeddedClickHouse != nil {
		return store.Observe(s.embeddedClickHouse.Confirmed(pool), name, s.metrics)
	}
	return store.Observe(pool, name, s.metrics)
}

// patiently repeats a step of the start for as long as ClickHouse cannot be reached. A refusal is another matter.
func (s *Server) patiently(ctx context.Context, step func() error) error {
	defer s.storeAwaited.Store(nil)
	for {
		err := step()
		if ctx.Err() != nil || !store.IsUnreachable(err) {
			return err
		}
		if cause := api.WithoutURL(err); s.storeAwaited.Swap(&cause) == nil {
			s.config.Log.Error("waiting for ClickHouse; runs are taken meanwhile, and wait in the queue", "error", cause)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (s *Server) storeDown(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return api.WithoutURL(s.ingest.DB.Ping(ctx))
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
		Dir: filepath.Join(s.config.DataDir, clickHouseFolder), Library: s.config.ClickHouseLibrary, Log: s.config.Log,
	})
	if err != nil {
		return "", "", err
	}
	s.onClose(engine.Close)
	s.embeddedClickHouse = engine
	if chdb.Confined() || s.config.AllowUnconfinedSQL {
		reader = engine.ReaderURL(store.DefaultDatabase)
	}
	s.sqlOff = "ad-hoc SQL is off: without Landlock (Linux 5.19 or later) a query could read any file that runtrail serve can. " +
		"Start it with --allow-unconfined-sql to accept that"
	return engine.WriterURL(store.DefaultDatabase), reader, nil
}
