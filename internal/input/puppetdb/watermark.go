package puppetdb

import "time"

// watermark is the latest time that PuppetDB has shown. Polls go by it and not by
// the clock, so that they keep pace with a command queue that is hours behind.
type watermark struct{ latest time.Time }

// raise ignores the future, which would hide all that comes before it.
func (w *watermark) raise(seen time.Time) {
	if seen.After(w.latest) && !seen.After(time.Now()) {
		w.latest = seen
	}
}

// minus returns the time that long before the watermark, or zero if there is none yet.
func (w *watermark) minus(reach time.Duration) time.Time {
	if w.latest.IsZero() {
		return time.Time{}
	}
	return w.latest.Add(-reach)
}
