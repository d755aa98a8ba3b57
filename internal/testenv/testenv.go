// Package testenv gives tests a real ClickHouse, a real NATS and a whole Runtrail.
// A package's tests share one engine, and each has a database of its own.
package testenv

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/embedded/chdb"
	"github.com/runtrail/runtrail/internal/embedded/natsd"
	"github.com/runtrail/runtrail/internal/store"
)

// patience is only there to end a test that hangs, so it is far more than any needs.
const patience = 2 * time.Minute

// maxPause keeps a long wait from taking the processor from what it waits for.
const maxPause = 400 * time.Millisecond

var (
	engineDir   string
	engine      *chdb.Engine
	startEngine = sync.OnceValue(func() (err error) {
		if engineDir, err = os.MkdirTemp("", "runtrail-test-"); err == nil {
			engine, err = chdb.Start(context.Background(), chdb.Options{Dir: engineDir, Log: slog.Default()})
		}
		return err
	})
)

// Main is the TestMain of a package whose tests use ClickHouse.
func Main(m *testing.M) {
	chdb.MainIfChild()
	m.Run()
	if engine != nil {
		engine.Close()
	}
	_ = os.RemoveAll(engineDir)
}

// Database returns the URLs of a database that does not exist yet.
func Database(t testing.TB) (writer, reader string) {
	t.Helper()
	if err := startEngine(); err != nil {
		t.Fatal(err)
	}
	name := "runtrail_" + strings.ToLower(rand.Text())
	return engine.WriterURL(name), engine.ReaderURL(name)
}

// Exec runs a statement in the ClickHouse at url.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	db, err := store.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Exec(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

// NATS starts a server with JetStream at address, until the test ends.
func NATS(t testing.TB, address string) (url string) {
	t.Helper()
	server, err := natsd.Start(t.Context(), natsd.Options{Dir: t.TempDir(), Address: address, Log: Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return "nats://" + server.Addr().String()
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	pause := 10 * time.Millisecond
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pause) {
		pause = min(2*pause, maxPause)
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// SkipOutsideCI skips a test for want of a program, but fails it in CI, so that green means it ran.
func SkipOutsideCI(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
