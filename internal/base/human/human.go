// Package human words numbers and text for people to read.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Integer is any type that things are counted in.
type Integer interface {
	~int | ~int64 | ~uint32 | ~uint64
}

// Number groups the digits: 12,345.
func Number[N Integer](n N) string { return humanize.Comma(int64(n)) }

// Count returns "1 run" or "1,200 runs".
func Count[N Integer](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Seconds returns a duration to a useful precision: 0.42 s, 12.8 s, 3 min 20 s, 5 h 12 min.
func Seconds(seconds float64) string {
	whole := int(math.Round(seconds))
	switch {
	case seconds == 0:
		return "0 s"
	case seconds < 0.01:
		return "<0.01 s"
	case seconds < 1:
		return fmt.Sprintf("%.2f s", seconds)
	case whole < 60:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", seconds), ".0") + " s"
	case whole < 3600:
		return twoUnits(whole, "min", "s")
	}
	return twoUnits((whole+30)/60, "h", "min")
}

func twoUnits(n int, large, small string) string {
	if n%60 == 0 {
		return fmt.Sprintf("%s %s", Number(n/60), large)
	}
	return fmt.Sprintf("%s %s %d %s", Number(n/60), large, n%60, small)
}

// List joins at most limit items as prose: "a, b and 4 more".
func List(items []string, limit int) string {
	switch {
	case len(items) > limit:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	case len(items) > 1:
		return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
	}
	return strings.Join(items, "")
}

// OneLine spells out control characters, so that a report's text can neither
// steer a terminal nor break a line.
func OneLine(text string) string {
	var line strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}
