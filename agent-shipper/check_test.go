package shipper_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestTheCheckDoesNotCallATreeEmptyThatItHadNoTimeFor(t *testing.T) {
	config := shipper.Config{ReportsDir: t.TempDir(), SpoolDir: t.TempDir()}
	config.NATS.URL = testenv.NATS(t, "127.0.0.1:0")
	write(t, filepath.Join(config.ReportsDir, "a", "1.yaml"), reportOf(t, "a"))
	over, end := context.WithCancel(t.Context())
	end()

	var out strings.Builder
	if _, err := shipper.Check(over, config, &out); err != nil || !strings.Contains(out.String(), "the time ran out before a file was found") {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}
