package config

import (
	"cmp"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/human"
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
