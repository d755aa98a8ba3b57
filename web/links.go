package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// periodParams are the parameters that choose a page's time.
var periodParams = []string{"range", "since", "until"}

// address adds pairs of names and values to the parameters. An empty value takes its name out.
func address(path string, params url.Values, pairs ...string) string {
	changed := url.Values{}
	maps.Copy(changed, params)
	for pair := range slices.Chunk(pairs, 2) {
		if slices.Contains(periodParams, pair[0]) && pair[1] != "" {
			delete(changed, "range")
			if pair[0] == "range" {
				delete(changed, "since")
				delete(changed, "until")
			}
		}
		if changed.Set(pair[0], pair[1]); pair[1] == "" {
			delete(changed, pair[0])
		}
	}
	if len(changed) == 0 {
		return path
	}
	return path + "?" + strings.ReplaceAll(changed.Encode(), "%3A", ":")
}

// here is this page with other parameters, from the start of its list.
func (v *visit) here(pairs ...string) string {
	return address(v.Request().URL.EscapedPath(), v.params, append([]string{"after", ""}, pairs...)...)
}

// during is another page, for the period that this one shows.
func (v *visit) during(path string, pairs ...string) string { return address(path, v.shown, pairs...) }

// elsewhere is another page, for the period that the viewer has chosen, if any.
func (v *visit) elsewhere(path string) string {
	if v.shown == nil || !slices.ContainsFunc(periodParams, v.params.Has) {
		return path
	}
	return v.during(path)
}

// kept returns the parameters that a form must pass on, since it has no field for them.
func (v *visit) kept(fields ...string) url.Values {
	kept := maps.Clone(v.params)
	maps.DeleteFunc(kept, func(name string, _ []string) bool {
		return name == "after" || slices.Contains(fields, name) || v.slips[name] != ""
	})
	return kept
}

// countedRuns is the list behind a figure of the period that this page shows. Figures leave previews out.
func (v *visit) countedRuns(pairs ...string) string {
	return v.during("/runs", append(pairs, "preview", "false")...)
}

// runsBetween is likewise for other times.
func runsBetween(since, until time.Time, pairs ...string) string {
	return address("/runs", nil, append(pairs, "since", timeParam(since), "until", timeParam(until), "preview", "false")...)
}

func timeParam(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func nodeURL(certname string) string { return "/nodes/" + url.PathEscape(certname) }

func runURL(id string) string { return "/runs/" + url.PathEscape(id) }

func consoleURL(sql string) string { return address("/sql", nil, "q", sql) }
