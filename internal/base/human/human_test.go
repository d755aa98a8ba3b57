package human

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	reads := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	reads(Count(1, "run"), "1 run")
	reads(Count(12345, "run"), "12,345 runs")
	reads(Seconds(0), "0 s")
	reads(Seconds(0.001), "<0.01 s")
	reads(Seconds(12.84), "12.8 s")
	reads(Seconds(59.7), "1 min")
	reads(Seconds(200), "3 min 20 s")
	reads(Seconds(7190), "2 h")
	reads(List([]string{"a", "b", "c"}, 3), "a, b and c")
	reads(List([]string{"a", "b", "c"}, 1), "a and 2 more")
	reads(OneLine("é\n\x1b[31m\u202e"), `é\n\x1b[31m\u202e`)
}

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "0d": 0, "90s": 90 * time.Second, "1.5h": 90 * time.Minute, "30m1h": 90 * time.Minute, "100us": 100 * time.Microsecond,
		"007d": 7 * day, "65535d": 65535 * day, "1w": 7 * day, "1d12h": 36 * time.Hour, "1y": 365 * day,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "-1h", "-1d", "1.5d", "6M", "300y", "2026-03-02"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}
