package human

import "testing"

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
