package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file brings views, pages, metrics and replays into one shape, without what may differ between two right answers.

// answer has its records by a name that says which row or object each is.
type answer map[string]record

// record has each field's value as text.
type record map[string]string

// rowPrefix marks the records of which a later release may not have more.
const rowPrefix = "row "

// identifying are the fields that tell the rows of a view, or the objects of a list, apart.
var identifying = []string{"run_id", "certname", "kind", "problem_id", "impact", "subject", "error", "line", "position", "match", "name", "time"}

// unordered are the lists for which the manual gives no order.
var unordered = []string{"run_keys", "kinds"}

// asker asks a server. Times since began are those of arrival or of asking, and all read as "now".
type asker struct {
	*buildServer
	began time.Time
	// releasedIDs gives each problem the id that the release made of its cause and message.
	releasedIDs *strings.Replacer
}

// problemIDs translates both ways.
func (a asker) problemIDs(ctx context.Context) (toReleased, toOwn *strings.Replacer, _ error) {
	result, err := a.SQL(ctx, "SELECT problem_id, leftPad(lower(hex(min(cityHash64(cause, message, impact = 'none')))), 16, '0') FROM run_problems GROUP BY problem_id")
	if err != nil {
		return nil, nil, err
	}
	var pairs []string
	for _, cells := range result.Rows {
		pairs = append(pairs, strings.Trim(string(cells[0]), `"`), strings.Trim(string(cells[1]), `"`))
	}
	toReleased = strings.NewReplacer(pairs...)
	slices.Reverse(pairs)
	return toReleased, strings.NewReplacer(pairs...), nil
}

func (a asker) ask(ctx context.Context, q question) (_ answer, err error) {
	var ownIDs *strings.Replacer
	if a.releasedIDs, ownIDs, err = a.problemIDs(ctx); err != nil {
		return nil, err
	}
	switch text := ownIDs.Replace(string(q)); {
	case strings.HasPrefix(text, "SELECT"):
		return a.askView(ctx, text)
	case text == "/metrics":
		return a.askMetrics(ctx)
	case strings.HasPrefix(text, "/"):
		var page json.RawMessage
		err := a.Get(ctx, text, &page)
		found := answer{}
		a.addObject(found, "page", page)
		return found, err
	default:
		return a.askRules(strings.Fields(text))
	}
}

var lowCardinality = regexp.MustCompile(`LowCardinality\((\w+|Nullable\(\w+\))\)`)

func (a asker) askView(ctx context.Context, query string) (answer, error) {
	result, err := a.SQL(ctx, query)
	if err != nil {
		return nil, err
	}
	if result.Truncated {
		return nil, fmt.Errorf("the result was cut at %d rows", len(result.Rows))
	}
	found := answer{"types": {}}
	for _, column := range result.Columns {
		found["types"][column.Name] = lowCardinality.ReplaceAllString(column.Type, "$1")
	}
	for _, cells := range result.Rows {
		row := record{}
		for i, cell := range cells {
			row[result.Columns[i].Name] = a.text(result.Columns[i].Name, cell)
		}
		found[found.unusedName(rowPrefix+row.identity(len(identifying)))] = row
	}
	return found, nil
}

// identity joins the first so many identifying fields that the record has.
func (r record) identity(fields int) string {
	var values []string
	hasRun := strings.Trim(r["run_id"], `"`) != "" // Whose id names the node.
	for _, name := range identifying {
		value := strings.Trim(r[name], `"`)
		if value != "" && len(values) < fields && (name != "certname" || !hasRun) {
			values = append(values, value)
		}
	}
	return strings.Join(values, " ")
}

func (a answer) unusedName(name string) string {
	for a[name] != nil {
		name += " again"
	}
	return name
}

// addObject adds a JSON object as a record, and those within it as further ones. A list of objects leaves their order as its value.
func (a asker) addObject(to answer, name string, object json.RawMessage) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // Anything else has no fields.
	own := record{}
	to[name] = own
	for field, value := range fields {
		switch {
		case field == "seconds" && fields["evaluated_at"] != nil: // How long a rule took.
		case value[0] == '{':
			own[field] = "an object"
			a.addObject(to, name+"."+field, value)
		case strings.HasPrefix(string(value), "[{"):
			own[field] = a.addList(to, name+"."+field, value)
		default:
			own[field] = a.text(field, value)
		}
	}
}

func (a asker) addList(to answer, name string, list json.RawMessage) (order string) {
	var objects []json.RawMessage
	_ = json.Unmarshal(list, &objects) // The client has found it valid.
	identities := make([]string, len(objects))
	for i, object := range objects {
		alone := answer{}
		a.addObject(alone, "", object)
		identities[i] = alone[""].identity(2)
		place := to.unusedName(name + "[" + identities[i] + "]")
		for below, fields := range alone {
			to[place+below] = fields
		}
	}
	return fmt.Sprintf("%d: %s", len(objects), strings.Join(identities, ", "))
}

var (
	timeInText   = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?`)
	longFraction = regexp.MustCompile(`\d+\.\d{7,}`)
)

func (a asker) text(field string, value json.RawMessage) string {
	var (
		items []json.RawMessage
		pairs map[string]json.RawMessage
		texts []string
	)
	switch {
	case value[0] == '[' && json.Unmarshal(value, &items) == nil:
		for _, item := range items {
			texts = append(texts, a.text("", item))
		}
		if slices.Contains(unordered, field) {
			slices.Sort(texts)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	case value[0] == '{' && json.Unmarshal(value, &pairs) == nil:
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			texts = append(texts, key+": "+a.text(key, pairs[key]))
		}
		return "{" + strings.Join(texts, ", ") + "}"
	case value[0] == '"':
		return timeInText.ReplaceAllStringFunc(a.releasedIDs.Replace(string(value)), a.withoutNow)
	}
	return rounded(string(value))
}

// rounded drops the digits that depend on the order in which a sum was taken.
func rounded(number string) string {
	return longFraction.ReplaceAllStringFunc(number, func(digits string) string {
		value, _ := strconv.ParseFloat(digits, 64)
		return strconv.FormatFloat(math.Round(value*1e6)/1e6, 'f', -1, 64)
	})
}

func (a asker) isNow(at time.Time) bool {
	return !at.Before(a.began) && at.Before(time.Now().Add(time.Minute))
}

func (a asker) withoutNow(text string) string {
	if at, err := time.Parse(time.DateTime, text[:10]+" "+text[11:19]); err == nil && a.isNow(at) {
		return "now"
	}
	return text
}

// askMetrics has the type of each documented metric, and the values of those that do not describe the process.
func (a asker) askMetrics(ctx context.Context) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	found := answer{"types": {}}
	for line := range strings.Lines(string(body)) {
		cut := strings.LastIndex(line, " ")
		name, value := line[:max(cut, 0)], strings.TrimSpace(line[cut+1:])
		if metric, isType := strings.CutPrefix(name, "# TYPE "); isType && !strings.HasPrefix(metric, "go_") {
			found["types"][metric] = value
		} else if strings.HasPrefix(name, "runtrail_") {
			number, _ := strconv.ParseFloat(value, 64)
			if a.isNow(time.Unix(int64(number), 0)) || name == "runtrail_ingested_runs_total" { // That counts repeats, as they happen to meet.
				value = "any"
			}
			found[name] = record{"value": rounded(value)}
		}
	}
	return found, err
}

// askRules has a row for each line that the command prints, under its rule's name.
func (a asker) askRules(args []string) (answer, error) {
	output, err := a.build.command(slices.Concat([]string{"rules"}, args, []string{"--server", a.URL})...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	found := answer{}
	for paragraph := range strings.SplitSeq(string(output), "\n\n") {
		rule, _, _ := strings.Cut(paragraph, " ")
		for line := range strings.Lines(paragraph) {
			found[found.unusedName(rowPrefix+rule+" "+strings.Join(strings.Fields(line), " "))] = record{}
		}
	}
	return found, nil
}
