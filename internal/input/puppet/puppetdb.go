package puppet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/runtrail/runtrail/internal/run"
)

// puppetDBReport is a report as PuppetDB's queries return it, or as its
// store_report command takes it.
type puppetDBReport struct {
	header
	Certname  text      `json:"certname"`
	StartTime timestamp `json:"start_time"`
	Producer  text      `json:"producer"`

	Logs    expandable[logEntry]       `json:"logs"`
	Metrics expandable[puppetDBMetric] `json:"metrics"`
	// A query gives ResourceEvents, and the command takes Resources.
	ResourceEvents expandable[puppetDBEvent] `json:"resource_events"`
	Resources      []struct {
		puppetDBResource
		Events []puppetDBEvent `json:"events"`
	} `json:"resources"`
}

type puppetDBMetric struct {
	Category string `json:"category"`
	Name     string `json:"name"`
	Value    text   `json:"value"`
}

type puppetDBResource struct {
	Type            text     `json:"resource_type"`
	Title           text     `json:"resource_title"`
	File            text     `json:"file"`
	Line            text     `json:"line"`
	ContainmentPath nameList `json:"containment_path"`
}

type puppetDBEvent struct {
	puppetDBResource
	Timestamp        timestamp `json:"timestamp"`
	Property         text      `json:"property"`
	Status           text      `json:"status"`
	OldValue         text      `json:"old_value"`
	NewValue         text      `json:"new_value"`
	Message          text      `json:"message"`
	CorrectiveChange bool      `json:"corrective_change"`
}

// expandable is a list, bare or wrapped as {"href": …, "data": […]}.
type expandable[Item any] struct {
	list[Item]
	href string
}

type list[Item any] struct {
	// items is nil if the list is missing or null.
	items []Item
	// given is true for null too, which is how PuppetDB says that a run has no events.
	given bool
}

func (l *list[Item]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	l.given = true
	return json.UnmarshalDecode(decoder, &l.items)
}

func (e *expandable[Item]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return e.list.UnmarshalJSONFrom(decoder)
	}
	var wrapped struct {
		Href string     `json:"href"`
		Data list[Item] `json:"data"`
	}
	err := json.UnmarshalDecode(decoder, &wrapped)
	e.list, e.href = wrapped.Data, wrapped.Href
	return err
}

// expand fetches the list if there is only a link to it.
func (e *expandable[Item]) expand(name string, follow func(href string) ([]byte, error)) error {
	if e.given || e.href == "" {
		return nil
	}
	body, err := follow(e.href)
	if err == nil {
		err = json.Unmarshal(body, &e.list, lenient)
	}
	if err != nil {
		return fmt.Errorf("fetch its %s: %w", name, err)
	}
	return nil
}

// ParsePuppetDBReport reads one of PuppetDB's JSON objects.
func ParsePuppetDBReport(object []byte) Document {
	var parsed puppetDBReport
	if err := json.Unmarshal(object, &parsed, lenient); err != nil {
		return Document{Err: damaged(err)}
	}
	return parsed.document("query whole reports, or use import --puppetdb")
}

// ExpandPuppetDBReport is [ParsePuppetDBReport], and calls follow for each list that the object only links to.
func ExpandPuppetDBReport(object []byte, follow func(href string) ([]byte, error)) Document {
	var parsed puppetDBReport
	if err := json.Unmarshal(object, &parsed, lenient); err != nil {
		return Document{Err: damaged(err)}
	}
	if err := cmp.Or(parsed.Logs.expand("logs", follow), parsed.Metrics.expand("metrics", follow), parsed.ResourceEvents.expand("events", follow)); err != nil {
		return Document{Err: err}
	}
	return parsed.document("check what submitted it to PuppetDB")
}

// document refuses a report without logs, since it would pass for a healthy run. The hint says how to get them.
func (p *puppetDBReport) document(hint string) Document {
	if p.Logs.items == nil {
		return Document{Err: errors.New("it is a PuppetDB report without its logs, where the evidence is: " + hint)}
	}
	r := p.run(p.Certname, p.StartTime, p.Logs.items)
	r.Producer = string(p.Producer)
	for _, metric := range p.Metrics.items {
		addMetric(r, metric.Category, metric.Name, number(metric.Value))
	}
	for _, event := range p.ResourceEvents.items {
		r.ResourceEvents = append(r.ResourceEvents, event.of(event.puppetDBResource))
	}
	for _, resource := range p.Resources {
		for _, event := range resource.Events {
			r.ResourceEvents = append(r.ResourceEvents, event.of(resource.puppetDBResource))
		}
	}
	sortEvents(r)
	return runDocument(r)
}

func (e puppetDBEvent) of(resource puppetDBResource) run.ResourceEvent {
	return run.ResourceEvent{
		Time:            e.Timestamp.Time,
		Resource:        string(resource.Type + "[" + resource.Title + "]"),
		Property:        string(e.Property),
		Status:          string(e.Status),
		Previous:        string(e.OldValue),
		Desired:         string(e.NewValue),
		Message:         string(e.Message),
		Corrective:      e.CorrectiveChange,
		Manifest:        manifest(resource.File, resource.Line),
		ContainmentPath: slices.Clone(resource.ContainmentPath),
	}
}
