package main

import (
	"testing"

	"github.com/runtrail/runtrail/internal/cli/config/configtest"
)

func TestTheManualHasEveryFlag(t *testing.T) {
	configtest.CheckReference(t, program.Parser(&flags{}).Model)
}

func TestThePackagesExamplesAreSettings(t *testing.T) {
	var f flags
	configtest.ParsePackaged(t, program.Parser(&f), "shipper/shipper.yaml")
	if config := f.config(); !config.DeleteSent || len(config.Labels) != 2 || len(config.Redaction.Patterns) != 1 {
		t.Errorf("got %+v", config)
	}
}
