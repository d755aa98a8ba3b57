package config

import (
	"cmp"
	"fmt"
	"time"
)

// Zone is a time zone by its name. The zero value is none.
type Zone struct{ location *time.Location }

// UnmarshalText reads a name such as Europe/Berlin.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	if z.location, err = time.LoadLocation(string(text)); err != nil {
		return fmt.Errorf("%q is not a time zone such as Europe/Berlin or UTC", text)
	}
	return nil
}

// Time is a time that may lack its zone. The zero value is none.
type Time struct {
	time    time.Time
	hasZone bool
}

// UnmarshalText reads a date, with or without a time of day and a zone.
func (t *Time) UnmarshalText(text []byte) (err error) {
	for _, zone := range []string{"Z07:00", " -0700", ""} {
		for _, layout := range []string{"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
			if t.time, err = time.ParseInLocation(layout+zone, string(text), time.UTC); err == nil {
				t.hasZone = zone != ""
				return nil
			}
		}
	}
	return fmt.Errorf("%q is not a time such as '2026-03-02 14:30' or 2026-03-02T14:30:00+01:00", text)
}

// In returns the time, and the zone for others that have none: the one given,
// else the time's own, else this machine's.
func (t Time) In(zone Zone) (time.Time, *time.Location) {
	if t.hasZone {
		return t.time, cmp.Or(zone.location, t.time.Location())
	}
	location := cmp.Or(zone.location, time.Local)
	if t.time.IsZero() {
		return t.time, location
	}
	year, month, day := t.time.Date()
	return time.Date(year, month, day, t.time.Hour(), t.time.Minute(), t.time.Second(), 0, location), location
}
