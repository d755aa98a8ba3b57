package shipper_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/testenv"
)

func TestTheHeartbeatTellsOfADisabledAgent(t *testing.T) {
	s := testenv.Start(t)
	config := onNode(t, s.NATSURL)
	config.Heartbeat = 500 * time.Millisecond
	write(t, config.Report, reportOf(t, "a"))
	follow(t, config)

	const state = "SELECT certname, agent_state, disabled_reason FROM nodes"
	s.WaitFor(t, state, "a running ")
	lock := filepath.Join(filepath.Dir(config.Report), "agent_disabled.lock")
	write(t, lock, []byte(`{"disabled_message":"trying a new sshd_config"}`))
	s.WaitFor(t, state, "a disabled trying a new sshd_config")
	write(t, lock, nil) // As touch leaves it.
	s.WaitFor(t, state, "a disabled ")
	must(t, os.Remove(lock))
	s.WaitFor(t, state, "a running ")
}
