package main

import (
	"testing"

	"github.com/runtrail/runtrail/internal/cli/config/configtest"
)

func TestTheManualHasEveryFlag(t *testing.T) {
	configtest.CheckReference(t, program.Parser(&commands{}).Model)
}

func TestThePackagesExamplesAreSettings(t *testing.T) {
	var c commands
	configtest.ParsePackaged(t, program.Parser(&c), "server/runtrail.yaml", "serve")
	if config := c.Serve.config(); config.DataDir != "/var/lib/runtrail" || config.NATSListen != ":4222" || len(config.Policy.ShortLived) != 2 {
		t.Errorf("got %+v", config)
	}
}
