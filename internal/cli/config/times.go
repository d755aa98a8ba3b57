package config

import (
	"cmp"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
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
type Time struct{ text string }

// UnmarshalText reads a date, with or without a time of day and a zone.
func (t *Time) UnmarshalText(text []byte) error {
	t.text = string(text)
	_, err := human.ParseTime(t.text, time.UTC)
	return err
}

// In returns the time, and the zone for others that have none: the one given,
// else the time's own, else this machine's.
func (t Time) In(zone Zone) (time.Time, *time.Location) {
	location := cmp.Or(zone.location, time.Local)
	parsed, err := human.ParseTime(t.text, location)
	if err != nil {
		return time.Time{}, location
	}
	return parsed, cmp.Or(zone.location, parsed.Location())
}

// Moment is a time, in UTC unless it has a zone, or else how long before now.
type Moment time.Time

// UnmarshalText reads 7d, or a date with or without a time of day.
func (m *Moment) UnmarshalText(text []byte) error {
	if ago, err := human.ParseDuration(string(text)); err == nil {
		*m = Moment(time.Now().Add(-ago))
		return nil
	}
	t, err := human.ParseTime(string(text), time.UTC)
	if err != nil {
		return fmt.Errorf("%q is neither a duration such as 7d, nor a time such as '2026-03-02 14:30'", text)
	}
	*m = Moment(t)
	return nil
}
