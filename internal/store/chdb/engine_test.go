package chdb_test

import (
	"net"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestATakenPortIsKnownForWhatItIs(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())

	engine, err := chdb.Start(t.Context(), chdb.Options{Dir: t.TempDir(), NativePort: port, Log: testenv.Log(t)})
	if err == nil {
		engine.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "another program has its port") {
		t.Errorf("got %v", err)
	}
}

// A trace of every query costs time, and would stand in the place of the reason when the engine ends.
func TestTheEngineDoesNotLogItsQueries(t *testing.T) {
	_, db := start(t, t.TempDir(), testenv.NewOutput(t))
	var lines uint64
	must(t, db.QueryRow(t.Context(), "SELECT sum(value) FROM system.events WHERE event IN ('LogTrace', 'LogDebug')").Scan(&lines))
	if lines > 0 {
		t.Errorf("it has logged %d lines", lines)
	}
}

// A test cannot change the host's zone, so it checks what overrides that.
func TestTheEngineIsInUTCWhateverTheHostsZone(t *testing.T) {
	_, db := start(t, t.TempDir(), testenv.NewOutput(t))
	var zone, environment string
	must(t, db.QueryRow(t.Context(), "SELECT serverTimezone(), (SELECT * FROM file('/proc/self/environ', RawBLOB))").Scan(&zone, &environment))
	if zone != "UTC" || environment != "TZ=UTC\x00" {
		t.Errorf("its zone is %s, and its environment %q", zone, environment)
	}
}
