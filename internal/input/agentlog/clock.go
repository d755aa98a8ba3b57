package agentlog

import (
	"regexp"
	"strings"
	"time"
)

// Clock completes the times that lack a year or a zone, as traditional syslog's do.
// With the zero Clock they keep only their distances, in a year too early to be shown or stored.
type Clock struct {
	Zone *time.Location
	// Latest picks the year: the last one that puts the time no later than this.
	Latest time.Time
}

// ClockNear picks the year that is nearest to a time or, if that is zero, the
// latest that does not put a line in the future.
func ClockNear(near time.Time, zone *time.Location) Clock {
	if near.IsZero() {
		return Clock{zone, time.Now().AddDate(0, 0, 1)} // The node's zone may be ahead.
	}
	return Clock{zone, near.AddDate(0, 6, 0)}
}

// unknownLatest follows a leap year, so that any date parses, and falls in summer,
// so that a run over New Year stays whole.
var unknownLatest = time.Date(5, time.July, 1, 0, 0, 0, 0, time.UTC)

// stamp is a line's time.
type stamp struct {
	time    time.Time
	partial bool
}

const (
	monthPattern = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	clockPattern = `\d\d:\d\d:\d\d(?:[.,]\d+)?`
	timePattern  = `(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?(?:` +
		`\d{4}-\d\d-\d\d[T ]` + clockPattern + `(?: ?(?:Z|[+-]\d\d:?\d\d)| [A-Z]{2,4}T\b| UTC| GMT)?|` +
		monthPattern + ` +\d\d? ` + clockPattern + `(?: (?:[+-]\d{4}|UTC) \d{4})?)`
)

var (
	anyTime     = regexp.MustCompile(timePattern)
	weekday     = regexp.MustCompile(`^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) `)
	zoneLetters = regexp.MustCompile(` [A-Z]{2,4}T$`)
	tidyTime    = strings.NewReplacer(" UTC", " +0000", " GMT", " +0000", "  ", " ")

	wholeLayouts = []string{
		"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07:00",
		"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "Jan 2 15:04:05 -0700 2006",
	}
	// A zone's letters, such as CST, can mean several, so they count as no zone.
	partialLayouts = []string{"Jan 2 15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04:05"}
)

// read returns the zero stamp for a text that is no time.
func (c Clock) read(text string) stamp {
	if seconds, err := time.ParseDuration(text + "s"); err == nil { // journalctl -o short-unix
		return stamp{time: time.Unix(0, 0).Add(seconds).UTC()}
	}
	text = tidyTime.Replace(weekday.ReplaceAllString(text, ""))
	for _, layout := range wholeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return stamp{time: t.UTC()}
		}
	}
	for _, layout := range partialLayouts {
		if t, err := time.Parse(layout, zoneLetters.ReplaceAllString(text, "")); err == nil {
			return stamp{c.complete(t), true}
		}
	}
	return stamp{}
}

func (c Clock) complete(t time.Time) time.Time {
	in := func(year int) time.Time {
		return time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), c.Zone).UTC()
	}
	switch {
	case c.Zone == nil:
		c = Clock{time.UTC, unknownLatest}
	case t.Year() != 0:
		return in(t.Year())
	}
	if guess := in(c.Latest.Year()); !guess.After(c.Latest) {
		return guess
	}
	return in(c.Latest.Year() - 1)
}
