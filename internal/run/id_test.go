package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/run"
)

var start = time.Date(2026, 11, 10, 0, 8, 7, 999_000_000, time.UTC)

func TestIDIsTheSameByEveryRoute(t *testing.T) {
	const want = "20261110T000807Z-cbf43926-web-01.example.com" // cbf43926 is CRC-32's check value.
	for _, started := range []time.Time{start, start.Truncate(time.Second), start.In(time.FixedZone("", -7*3600))} {
		r := run.Run{Certname: "web-01.example.com", StartedAt: started, TransactionUUID: "123456789"}
		if got := r.ID().String(); got != want {
			t.Errorf("started %s: got %s, want %s", started, got, want)
		}
		if parsed, err := run.ParseID(want); err != nil || parsed != r.ID() {
			t.Errorf("ParseID gives %v, %v", parsed, err)
		}
	}
}

func TestRunsInOneSecondDifferByTransaction(t *testing.T) {
	id := func(uuid string) run.ID {
		return (&run.Run{Certname: "a", StartedAt: start, TransactionUUID: uuid}).ID()
	}
	if id("0a") == id("0b") || id("0a") != id("0A") {
		t.Errorf("ids are %s, %s and %s", id("0a"), id("0b"), id("0A"))
	}
}

func TestParseIDRefusesOtherText(t *testing.T) {
	for _, text := range []string{"", "web01", "20261110T000807Z-cbf43926-", "20261110-cbf43926-a", "20261110T000807Z-xyz-a"} {
		if id, err := run.ParseID(text); err == nil {
			t.Errorf("%q parsed as %v", text, id)
		}
	}
}

func TestValidateNamesTheCause(t *testing.T) {
	for want, r := range map[string]run.Run{
		"names no node":      {StartedAt: start},
		"over the limit":     {Certname: strings.Repeat("a", 256), StartedAt: start},
		"control characters": {Certname: "a\nb", StartedAt: start},
		"no start time":      {Certname: "a"},
		"node's clock":       {Certname: "a", StartedAt: start.AddDate(100, 0, 0)},
	} {
		if err := r.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
