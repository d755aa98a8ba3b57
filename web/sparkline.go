package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// sparkline is a trend, small enough to stand in a line of text.
type sparkline struct {
	Description string
	Bars        []spark
}

type spark struct {
	X, Width, Y float64
	Tooltip     string
}

// sparklineOf draws each column's first value.
func sparklineOf(x timeAxis, what string, columns []column) (s sparkline) {
	if len(columns) == 0 {
		return s
	}
	peak := slices.MaxFunc(columns, func(a, b column) int { return cmp.Compare(a.values[0], b.values[0]) })
	stretch := func(t time.Time) string { return x.stretch(x.clip(t), x.clip(t.Add(x.step()))) }
	s.Description = fmt.Sprintf("%s, at most %s in %s", what, peak.tooltip, stretch(peak.time))
	for _, one := range columns {
		left := x.position(one.time)
		s.Bars = append(s.Bars, spark{
			X: left, Width: 0.75 * (x.position(one.time.Add(x.step())) - left), Y: 90 - 90*one.values[0]/max(peak.values[0], 1e-9),
			Tooltip: stretch(one.time) + "\n" + one.tooltip,
		})
	}
	return s
}
