package human

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"
)

// ParseTime reads a date, with or without a time of day. One without a zone is in the given one.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	for _, offset := range []string{"", "Z07:00", " -0700"} {
		if offset != "" {
			zone = time.UTC // Or an offset that the zone happens to have would bring all its rules along.
		}
		for _, layout := range []string{"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
			if t, err := time.ParseInLocation(layout+offset, text, zone); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as '2026-03-02 14:30' or 2026-03-02T14:30:00+01:00", text)
}

// ParseDuration reads a duration as Go (1.5h) or Prometheus (1w, 1d12h) writes it, and refuses a negative one.
func ParseDuration(text string) (time.Duration, error) {
	if duration, err := model.ParseDuration(text); err == nil {
		return time.Duration(duration), nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 90d or 12h", text)
	}
	return duration, nil
}
