// Package testenv gives tests a real ClickHouse, a real NATS and a whole Runtrail.
// A package's tests share one engine, and each has a database of its own.
package testenv

import (
	"cmp"
	"os"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue/natsd"
)

// patience is only there to end a test that hangs, so it is far more than any needs. TEST_PATIENCE=30s shortens it.
var patience = func() time.Duration {
	given, _ := time.ParseDuration(os.Getenv("TEST_PATIENCE"))
	return cmp.Or(given, 5*time.Minute)
}()

// maxPause keeps a long wait from taking the processor from what it waits for.
const maxPause = 400 * time.Millisecond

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
