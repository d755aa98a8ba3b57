package web

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/query"
)

const (
	day      = 24 * time.Hour
	maxSteps = 100
)

type periodChoice struct {
	Name   string
	length time.Duration // 0 is everything stored
}

var (
	periodChoices = []periodChoice{{"1h", time.Hour}, {"6h", 6 * time.Hour}, {"24h", day}, {"7d", 7 * day}, {"30d", 30 * day}, {"all", 0}}
	steps         = []time.Duration{time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day}
)

// period is the stretch of time that a page shows, in whole steps of its charts.
type period struct {
	query.Range
	Name    string
	Choices []periodChoice
	Step    time.Duration
}

// choosePeriod reads ?range=. Without it, a page shows the last 24 hours, or
// everything if those hold nothing, as after importing old reports.
func choosePeriod(c echo.Context, stored query.Extent) (period, error) {
	now := time.Now()
	name := c.QueryParam("range")
	if name == "" {
		name = "24h"
		if now.Sub(stored.Last) > day || stored.First.After(now) {
			name = "all"
		}
	}
	i := slices.IndexFunc(periodChoices, func(choice periodChoice) bool { return choice.Name == name })
	if i < 0 {
		return period{}, echo.NewHTTPError(http.StatusBadRequest, fmt.Sprintf("The range %q is not one of 1h, 6h, 24h, 7d, 30d and all.", name))
	}

	since, until := now.Add(-periodChoices[i].length), now
	if periodChoices[i].length == 0 {
		since, until = stored.First, stored.Last
	}
	step := stepFor(until.Sub(since))
	return period{
		Range: query.Range{Since: floor(since, step), Until: floor(until, step).Add(step)},
		Name:  name, Choices: periodChoices, Step: step,
	}, nil
}

func stepFor(length time.Duration) time.Duration {
	for _, step := range steps {
		if length <= maxSteps*step {
			return step
		}
	}
	return (length / maxSteps).Truncate(day) + day
}

// floor counts steps from 1970, as the views do.
func floor(t time.Time, step time.Duration) time.Time {
	seconds := int64(step.Seconds())
	return time.Unix(t.Unix()/seconds*seconds, 0).UTC()
}
