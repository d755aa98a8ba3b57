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
	if !comesTrue(done) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// comesTrue asks less often the longer it has waited and the more an answer costs, to leave the processor to what it waits for.
func comesTrue(done func() bool) bool {
	pause := 10 * time.Millisecond
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); pause = min(2*pause, 400*time.Millisecond) {
		asked := time.Now()
		if done() {
			return true
		}
		time.Sleep(max(pause, min(4*time.Since(asked), 2*time.Second)))
	}
	return false
}

// Slow marks a test that would take a slow machine's CI past its time. It runs with TEST_SLOW=1.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("TEST_SLOW") == "" {
		t.Skip("it takes TEST_SLOW=1")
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
