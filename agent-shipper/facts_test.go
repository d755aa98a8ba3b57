package shipper_test

import (
	"fmt"
	"path/filepath"
	"testing"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestFactsAreFoundInEitherPlaceAndTheNewestWin(t *testing.T) {
	s := testenv.Start(t)
	const (
		asYAML = "--- !ruby/object:Puppet::Node::Facts\nname: %s\nvalues:\n  role: %s\ntimestamp: '2026-01-0%dT03:04:05.000000000+00:00'\n"
		asJSON = `{"name":%q,"values":{"role":%q},"timestamp":"2026-01-0%dT03:04:05.000000000+00:00"}`
	)
	for _, place := range []string{"server_data", "yaml"} {
		vardir, node := t.TempDir(), "named-"+place
		inYAML, inJSON := filepath.Join(vardir, "yaml", "facts", node+".yaml"), filepath.Join(vardir, "server_data", "facts", node+".json")
		config := shipper.Config{NATS: s.Config.NATS, SpoolDir: t.TempDir(), FactsDir: filepath.Join(vardir, place, "facts"), Labels: []string{"role"}}
		sends := func(role string) {
			t.Helper()
			must(t, once(t, config))
			s.WaitUntilDrained(t)
			s.Expect(t, "SELECT labels['role'] FROM node_labels WHERE certname = '"+node+"'", role)
			expectFirstStep(t, config, "ok", "can be read")
		}
		expectError(t, once(t, config), "--facts-dir: stat "+config.FactsDir)
		expectFirstStep(t, config, "BROKEN", "there is no folder "+config.FactsDir)

		write(t, inYAML, fmt.Appendf(nil, asYAML, node, "second", 2))
		sends("second")
		write(t, inJSON, fmt.Appendf(nil, asJSON, node, "first", 1))
		sends("second")
		write(t, inJSON, fmt.Appendf(nil, asJSON, node, "third-day", 3))
		sends("third-day")
	}
}
