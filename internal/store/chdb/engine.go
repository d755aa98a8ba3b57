// Package chdb runs ClickHouse as a child process of this binary, from the
// shared library that the chDB project builds. Callers get URLs, and use them as
// they would an external server's.
//
// A program that calls [Start] must call [MainIfChild] first thing in main.
package chdb

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/runtrail/runtrail/internal/base/pace"
)

var (
	//go:embed config.xml
	configXML string
	//go:embed users.xml
	usersXML string
)

// Options configures the engine.
type Options struct {
	// Dir holds the data, and is the only place where the engine may write.
	Dir string
	// Library is the path of libchdb.so. If empty, [Library] finds one.
	Library string
	// NativePort opens the native protocol too, for tests: a failed login there aborts the engine.
	NativePort string
	// Env is the engine's environment, for tests that add to its configuration. SQL can read it.
	Env []string
	Log *slog.Logger
}

// Engine is a running ClickHouse. It is restarted if it dies, until it is closed.
type Engine struct {
	Options
	address                        string
	writerPassword, readerPassword string
	current                        atomic.Pointer[child]
	stop                           context.CancelFunc
	stopped                        chan struct{}
}

// Start returns once the engine answers.
func Start(ctx context.Context, options Options) (*Engine, error) {
	e := &Engine{Options: options, writerPassword: rand.Text(), readerPassword: rand.Text(), stopped: make(chan struct{})}
	if err := e.prepare(ctx); err != nil {
		return nil, err
	}
	child, err := e.spawnOnFreePort(ctx)
	for tries := 1; (errors.Is(err, errKilled) || errors.Is(err, errPortTaken)) && tries < 3; tries++ {
		child, err = e.spawnOnFreePort(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("start the embedded ClickHouse: %w", err)
	}
	// The engine outlives ctx, so that its users can finish their writes first.
	ctx, e.stop = context.WithCancel(context.WithoutCancel(ctx))
	go e.supervise(ctx, child)
	return e, nil
}

func (e *Engine) prepare(ctx context.Context) (err error) {
	if e.Library, err = Library(ctx, e.Library, e.Log); err != nil {
		return err
	}
	if e.Dir, err = filepath.Abs(e.Dir); err != nil {
		return err
	}
	users := strings.NewReplacer("WRITER_HASH", hash(e.writerPassword), "READER_HASH", hash(e.readerPassword)).Replace(usersXML)
	return errors.Join(
		os.MkdirAll(e.Dir, 0o700),
		os.WriteFile(filepath.Join(e.Dir, "config.xml"), []byte(configXML), 0o600),
		os.WriteFile(filepath.Join(e.Dir, "users.xml"), []byte(users), 0o600),
	)
}

func (e *Engine) supervise(ctx context.Context, child *child) {
	defer close(e.stopped)
	for {
		select {
		case <-ctx.Done():
			child.stop()
			return
		case <-time.After(mergeCheckInterval):
			_ = e.checkWrites(ctx, child) // A failed write kills the child, which the next round sees.
			continue
		case <-child.exited:
		}
		for err := child.failure(); err != nil; child, err = e.spawn(ctx) {
			if ctx.Err() == nil {
				e.Log.Error("the embedded ClickHouse ended; starting it again", "error", err)
			}
			if !pace.Sleep(ctx, time.Second) {
				return
			}
		}
	}
}

// Close stops the engine and waits for it to end.
func (e *Engine) Close() {
	e.stop()
	<-e.stopped
}

// WriterURL returns the address of a database, for a user who may do anything.
func (e *Engine) WriterURL(database string) string {
	return e.url("writer", e.writerPassword, database)
}

// ReaderURL returns the address of a database, for a user who may only select
// from databases whose names start with "runtrail".
func (e *Engine) ReaderURL(database string) string {
	return e.url("reader", e.readerPassword, database)
}

func (e *Engine) url(user, password, database string) string {
	return (&url.URL{Scheme: "http", User: url.UserPassword(user, password), Host: e.address, Path: database}).String()
}

func hash(password string) string {
	sum := sha256.Sum256([]byte(password))
	return hex.EncodeToString(sum[:])
}

// spawnOnFreePort can lose its port to another program while the engine loads.
func (e *Engine) spawnOnFreePort(ctx context.Context) (*child, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("find a free port: %w", err)
	}
	e.address = listener.Addr().String()
	if err := listener.Close(); err != nil {
		return nil, err
	}
	return e.spawn(ctx)
}
