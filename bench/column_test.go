package main

import (
	"testing"
	"time"
)

func TestARatioSaysWhenATimeWasCutOff(t *testing.T) {
	for _, c := range []struct {
		before, after time.Duration
		want          string
	}{
		{6 * time.Second, 2 * time.Second, "3.0"},
		{2 * rowLimit, 4 * time.Second, "over 25.0"},
		{50 * time.Second, rowLimit, "under 0.5"},
		{rowLimit, rowLimit, ""},
	} {
		var column buildColumn
		column.addLimitedTime("before", c.before)
		column.addLimitedTime("after", c.after)
		if got := timesBetter(column.find("before"), column.find("after")); got != c.want {
			t.Errorf("from %s to %s is %q times better, want %q", c.before, c.after, got, c.want)
		}
	}
}
