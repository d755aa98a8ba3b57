package web

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

const (
	zoneCookie  = "runtrail_zone"
	pageSize    = 50
	maxPageSize = 1000
	// maxValueSize keeps a statement with several values within ClickHouse's max_query_size.
	maxValueSize = 64 << 10
)

// errAnswered ends a handler whose answer has been sent.
var errAnswered = errors.New("answered")

// visit is one request, whose parameters a page asks for one by one. Their mistakes are kept for [visit.check].
type visit struct {
	echo.Context
	zone *time.Location
	// params has what was asked for and not empty, with times in UTC.
	params url.Values
	asked  []string
	// mistake is the first, and slips has one for each parameter.
	mistake error
	slips   map[string]string
	// told names the slips that a page has shown.
	told []string
	// shown is the period of the page, which its links pass on.
	shown url.Values
	// firstLines counts those on the first page of a run's log.
	firstLines uint32
}

func newVisit(c echo.Context) *visit {
	v := &visit{Context: c, zone: time.UTC, params: url.Values{}, slips: map[string]string{}}
	if cookie, err := c.Cookie(zoneCookie); err == nil && !v.isAPI() {
		if zone, err := time.LoadLocation(cookie.Value); err == nil {
			v.zone = zone
		}
	}
	if _, err := url.ParseQuery(c.QueryString()); err != nil {
		v.mistake = echo.NewHTTPError(http.StatusBadRequest, "cannot read the parameters: "+err.Error())
	}
	return v
}

func (v *visit) isAPI() bool { return strings.HasPrefix(v.Request().URL.Path, "/api/") }

// rest returns what the route's * stands for, unescaped.
func (v *visit) rest() string {
	return strings.TrimPrefix(v.Request().URL.Path, strings.TrimSuffix(v.Path(), "*"))
}

func (v *visit) refuse(name, format string, args ...any) {
	if v.slips[name] == "" {
		v.slips[name] = fmt.Sprintf(format, args...)
	}
	if v.mistake == nil {
		v.mistake = echo.NewHTTPError(http.StatusBadRequest, "parameter "+name+": "+v.slips[name])
	}
}

// check ends the reading of parameters. It sends a browser on to the plainest form of
// the address, so that one which is pasted into a ticket shows the same in every zone.
func (v *visit) check() error {
	for _, name := range slices.Sorted(maps.Keys(v.QueryParams())) {
		if !slices.Contains(v.asked, name) {
			v.refuse(name, "there is no such parameter; this address takes %s", listOrNone(v.asked))
		}
	}
	if v.mistake != nil || v.isAPI() || v.params.Encode() == v.QueryParams().Encode() {
		return v.mistake
	}
	return errors.Join(errAnswered, v.Redirect(http.StatusSeeOther, v.here("after", v.params.Get("after"))))
}

func listOrNone(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return human.List(slices.Sorted(slices.Values(names)), len(names))
}

func (v *visit) list(name string) (values []string) {
	v.asked = append(v.asked, name)
	for _, value := range v.QueryParams()[name] {
		if len(value) > maxValueSize {
			v.refuse(name, "it is over the limit of %d KiB", maxValueSize>>10)
		} else if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
			v.params.Add(name, value)
		}
	}
	return values
}

func (v *visit) text(name string) string {
	values := v.list(name)
	if len(values) > 1 {
		v.refuse(name, "it is given %d times, and takes one value", len(values))
	}
	return v.params.Get(name)
}

// words splits at commas and spaces.
func (v *visit) words(name string) []string { return strings.FieldsFunc(v.text(name), isSeparator) }

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func (v *visit) oneOf(name string, choices ...string) string {
	value := strings.ToLower(v.text(name))
	if value != "" {
		v.params.Set(name, value)
	}
	if value != "" && !slices.Contains(choices, value) {
		v.refuse(name, "%q is not one of %s", value, strings.Join(choices, ", "))
		return ""
	}
	return value
}

func (v *visit) reason() string {
	reason := v.text("reason")
	if reason != "" && !slices.Contains(explain.Reasons(), reason) {
		v.refuse("reason", "%q is none of the reasons that the manual lists, such as package_not_found", reason)
	}
	return reason
}

func (v *visit) flag(name string) bool { return v.oneOf(name, "true", "false") == "true" }

// id reads that of a problem or an alert.
func (v *visit) id(name string) string {
	const digits = 16
	value := strings.ToLower(v.text(name))
	if value != "" && (len(value) < digits || strings.Trim(value, "0123456789abcdef") != "") {
		v.refuse(name, "%q is not an id of %d or more hexadecimal digits", value, digits)
	}
	return value
}

// time returns the zero time for a missing one.
func (v *visit) time(name string) time.Time {
	value := v.text(name)
	if value == "" {
		return time.Time{}
	}
	if strings.Contains(value, "T") { // An offset's + arrives as a space unless it was escaped.
		value = strings.Replace(value, " ", "+", 1)
	}
	t, err := human.ParseTime(value, v.zone)
	if err != nil {
		v.refuse(name, "%v", err)
	} else if run.KnownTime(t) == nil {
		v.refuse(name, "%q is not between 1970 and 2099", value)
	}
	if v.slips[name] != "" {
		return time.Time{}
	}
	v.params.Set(name, timeParam(t))
	return t.UTC().Truncate(time.Second)
}

func (v *visit) limit() int {
	value := v.text("limit")
	limit, err := strconv.Atoi(value)
	if value != "" && (err != nil || limit < 1 || limit > maxPageSize) {
		v.refuse("limit", "%q is not a number from 1 to %d", value, maxPageSize)
	}
	if limit < 1 {
		return pageSize
	}
	return limit
}

// page asks for one row more than it shows, to learn whether there is another page.
func (v *visit) page() query.Page {
	page := query.Page{Limit: v.limit() + 1}
	if key, _, _ := strings.Cut(v.text("after"), placeSeparator); key != "" {
		var err error
		if page.After, err = query.ParseCursor(key); err != nil {
			v.refuse("after", "%v", err)
		}
	}
	return page
}

func (v *visit) commit() string {
	commit := strings.ToLower(v.text("commit"))
	if mistake := mistakeInCommit(commit); commit != "" && mistake != "" {
		v.refuse("commit", "%s", mistake)
	}
	return commit
}

func mistakeInCommit(commit string) string {
	if len(commit) < 7 || strings.Trim(commit, "0123456789abcdef") != "" {
		return fmt.Sprintf("%.100q is not a commit's id of 7 or more hexadecimal digits: reports name no branch or tag", commit)
	}
	return ""
}

// nextLabel is where one label ends and another begins, since a value can have spaces and commas of its own.
var nextLabel = regexp.MustCompile(`[\s,]+([\w.:-]+\s*=)`)

func (v *visit) nodeSet() query.NodeSet {
	set := query.NodeSet{Names: v.words("nodes")}
	for _, text := range v.list("label") {
		var labels []query.Label
		for term := range strings.SplitSeq(nextLabel.ReplaceAllString(text, "\x00$1"), "\x00") {
			name, value, found := strings.Cut(term, "=")
			if name = strings.TrimSpace(name); !found || name == "" || strings.HasSuffix(name, "!") {
				v.refuse("label", "%q is not a name and a value, such as role=web", term)
			}
			labels = withLabel(labels, name, strings.Trim(value, ` ,"'`))
		}
		set.Labels = append(set.Labels, labels...)
	}
	return set
}

// withLabel takes role=web,db, and role=web role=db, for either value.
func withLabel(labels []query.Label, name, value string) []query.Label {
	patterns := []string{value}
	if strings.Contains(value, ",") {
		patterns = append(patterns, strings.FieldsFunc(value, isSeparator)...)
	}
	if i := slices.IndexFunc(labels, func(label query.Label) bool { return label.Name == name }); i >= 0 {
		labels[i].Patterns = append(labels[i].Patterns, patterns...)
		return labels
	}
	return append(labels, query.Label{Name: name, Patterns: patterns})
}

// takeSlip returns a parameter's mistake as a sentence, once.
func (v *visit) takeSlip(name string) string {
	slip := v.slips[name]
	if slip == "" || slices.Contains(v.told, name) {
		return ""
	}
	v.told = append(v.told, name)
	return strings.ToUpper(slip[:1]) + slip[1:] + "."
}

// untoldSlips are those that have no field.
func (v *visit) untoldSlips() map[string]string {
	untold := maps.Clone(v.slips)
	maps.DeleteFunc(untold, func(name, _ string) bool { return slices.Contains(v.told, name) })
	return untold
}

// typed is what a field for a time shows: after a mistake, what was asked for.
func (v *visit) typed(name string, shown time.Time) string {
	if v.mistake != nil {
		var err error
		if shown, err = time.Parse(time.RFC3339, v.params.Get(name)); err != nil {
			return ""
		}
	}
	return shown.In(v.zone).Format("2006-01-02T15:04:05")
}
