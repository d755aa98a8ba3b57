package puppet

import (
	"errors"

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
	Type  text `json:"resource_type"`
	Title text `json:"resource_title"`
	File  text `json:"file"`
	Line  text `json:"line"`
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
	items []Item
	// given is false if the key is missing, or holds only the link.
	given bool
}

func (e *expandable[Item]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		e.given = true
		return json.UnmarshalDecode(decoder, &e.items)
	}
	var wrapped struct {
		Data expandable[Item] `json:"data"`
	}
	err := json.UnmarshalDecode(decoder, &wrapped)
	*e = wrapped.Data
	return err
}

// ParsePuppetDBReport reads one of PuppetDB's JSON objects.
func ParsePuppetDBReport(object []byte) Document {
	var parsed puppetDBReport
	if err := json.Unmarshal(object, &parsed, lenient); err != nil {
		return Document{Err: damaged(err)}
	}
	if !parsed.Logs.given {
		// It would pass for a healthy run.
		return Document{Err: errors.New("it is a PuppetDB report without its logs, where the evidence is: query whole reports, or use import --puppetdb")}
	}
	r := parsed.run(parsed.Certname, parsed.StartTime, parsed.Logs.items)
	r.Producer = string(parsed.Producer)
	for _, metric := range parsed.Metrics.items {
		addMetric(r, metric.Category, metric.Name, number(metric.Value))
	}
	for _, event := range parsed.ResourceEvents.items {
		r.ResourceEvents = append(r.ResourceEvents, event.of(event.puppetDBResource))
	}
	for _, resource := range parsed.Resources {
		for _, event := range resource.Events {
			r.ResourceEvents = append(r.ResourceEvents, event.of(resource.puppetDBResource))
		}
	}
	sortEvents(r)
	return runDocument(r)
}

func (e puppetDBEvent) of(resource puppetDBResource) run.ResourceEvent {
	return run.ResourceEvent{
		Time:       e.Timestamp.Time,
		Resource:   string(resource.Type + "[" + resource.Title + "]"),
		Property:   string(e.Property),
		Status:     string(e.Status),
		Previous:   string(e.OldValue),
		Desired:    string(e.NewValue),
		Message:    string(e.Message),
		Corrective: e.CorrectiveChange,
		Manifest:   manifest(resource.File, resource.Line),
	}
}
