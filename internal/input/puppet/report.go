package puppet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/runtrail/runtrail/internal/run"
)

const slowestKept = 10

// header is the keys that Puppet's reports and PuppetDB's have in common.
type header struct {
	TransactionUUID      text   `yaml:"transaction_uuid" json:"transaction_uuid"`
	PuppetVersion        text   `yaml:"puppet_version" json:"puppet_version"`
	ConfigurationVersion text   `yaml:"configuration_version" json:"configuration_version"`
	CatalogUUID          text   `yaml:"catalog_uuid" json:"catalog_uuid"`
	CodeID               text   `yaml:"code_id" json:"code_id"`
	JobID                text   `yaml:"job_id" json:"job_id"`
	Environment          text   `yaml:"environment" json:"environment"`
	Status               symbol `yaml:"status" json:"status"`
	Noop                 *bool  `yaml:"noop" json:"noop"`
	CachedCatalogStatus  symbol `yaml:"cached_catalog_status" json:"cached_catalog_status"`
}

// report is Puppet::Transaction::Report, with the keys of all its formats.
type report struct {
	header           `yaml:",inline"`
	Host             text                    `yaml:"host" json:"host"`
	Time             timestamp               `yaml:"time" json:"time"`
	Format           text                    `yaml:"report_format" json:"report_format"`
	NoopPending      *bool                   `yaml:"noop_pending" json:"noop_pending"`
	CorrectiveChange *bool                   `yaml:"corrective_change" json:"corrective_change"`
	ServerUsed       text                    `yaml:"server_used" json:"server_used"`
	MasterUsed       text                    `yaml:"master_used" json:"master_used"`
	Logs             []logEntry              `yaml:"logs" json:"logs"`
	Metrics          map[string]metric       `yaml:"metrics" json:"metrics"`
	ResourceStatuses map[text]resourceStatus `yaml:"resource_statuses" json:"resource_statuses"`
}

type logEntry struct {
	Time    timestamp `yaml:"time" json:"time"`
	Level   symbol    `yaml:"level" json:"level"`
	Source  text      `yaml:"source" json:"source"`
	Message text      `yaml:"message" json:"message"`
	Tags    nameList  `yaml:"tags" json:"tags"`
	File    text      `yaml:"file" json:"file"`
	Line    text      `yaml:"line" json:"line"`
}

type metric struct {
	// Values holds triples of name, label and number.
	Values [][]symbol `yaml:"values" json:"values"`
}

type resourceStatus struct {
	File            text            `yaml:"file" json:"file"`
	Line            text            `yaml:"line" json:"line"`
	ContainmentPath nameList        `yaml:"containment_path" json:"containment_path"`
	EvaluationTime  text            `yaml:"evaluation_time" json:"evaluation_time"`
	Events          []resourceEvent `yaml:"events" json:"events"`
}

type resourceEvent struct {
	Time             timestamp `yaml:"time" json:"time"`
	Property         symbol    `yaml:"property" json:"property"`
	Status           symbol    `yaml:"status" json:"status"`
	PreviousValue    text      `yaml:"previous_value" json:"previous_value"`
	DesiredValue     text      `yaml:"desired_value" json:"desired_value"`
	Message          text      `yaml:"message" json:"message"`
	CorrectiveChange bool      `yaml:"corrective_change" json:"corrective_change"`
}

func (p *report) document() Document {
	r := p.run(p.Host, p.Time, p.Logs)
	r.ServerUsed = string(cmp.Or(p.ServerUsed, p.MasterUsed))
	var changes float64
	for category, metric := range p.Metrics {
		for _, triple := range metric.Values {
			if len(triple) != 3 {
				continue
			}
			value := number(text(triple[2]))
			addMetric(r, category, string(triple[0]), value)
			if category == "changes" {
				changes += value
			}
		}
	}
	if r.Status == "" { // Formats 0 and 1.
		r.Status = statusByCounts(r, changes)
	}
	p.addResources(r)
	return runDocument(r)
}

// checkWhole catches a file cut between two lines, which is still valid YAML.
func (p *report) checkWhole() error {
	switch {
	case p.Logs == nil:
		return cutOff("it has no logs")
	case p.Metrics == nil:
		return cutOff("it has no metrics")
	case p.Format != "" && p.Status == "":
		return cutOff("it has no status")
	case p.NoopPending != nil && p.CorrectiveChange == nil:
		// The two keys came with the same format, and the second follows the resources.
		return cutOff("it ends before the last of its resources")
	}
	switch p.CachedCatalogStatus {
	case "", run.CacheNotUsed, run.CacheRequested, run.CacheOnFailure:
		return nil
	}
	return cutOff(fmt.Sprintf("cached_catalog_status is %q", p.CachedCatalogStatus))
}

func (h header) run(certname text, started timestamp, logs []logEntry) *run.Run {
	r := &run.Run{
		Certname:             string(certname),
		StartedAt:            started.Time,
		TransactionUUID:      string(h.TransactionUUID),
		PuppetVersion:        string(h.PuppetVersion),
		ConfigurationVersion: string(h.ConfigurationVersion),
		CatalogUUID:          string(h.CatalogUUID),
		CodeID:               string(h.CodeID),
		JobID:                string(h.JobID),
		Environment:          string(h.Environment),
		Status:               string(h.Status),
		Noop:                 h.Noop,
		CachedCatalogStatus:  string(h.CachedCatalogStatus),
	}
	r.Logs = slices.Grow(r.Logs, len(logs))
	for _, entry := range logs {
		r.Logs = append(r.Logs, entry.log(r.Certname))
	}
	return r
}

func (p *report) addResources(r *run.Run) {
	var eventful []text
	for resource, status := range p.ResourceStatuses {
		if len(status.Events) > 0 {
			eventful = append(eventful, resource)
		}
		timed := run.ResourceTime{Resource: string(resource), Seconds: number(status.EvaluationTime)}
		place, _ := slices.BinarySearchFunc(r.Slowest, timed, func(a, b run.ResourceTime) int {
			return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Resource, b.Resource))
		})
		if timed.Seconds > 0 && place < slowestKept {
			r.Slowest = slices.Insert(r.Slowest[:min(len(r.Slowest), slowestKept-1)], place, timed)
		}
	}
	slices.Sort(eventful)
	for _, resource := range eventful {
		status := p.ResourceStatuses[resource]
		for _, event := range status.Events {
			r.ResourceEvents = append(r.ResourceEvents, run.ResourceEvent{
				Time:            event.Time.Time,
				Resource:        string(resource),
				Property:        string(event.Property),
				Status:          string(event.Status),
				Previous:        string(event.PreviousValue),
				Desired:         string(event.DesiredValue),
				Message:         string(event.Message),
				Corrective:      event.CorrectiveChange,
				Manifest:        manifest(status.File, status.Line),
				ContainmentPath: slices.Clone(status.ContainmentPath),
			})
		}
	}
	sortEvents(r)
}

func sortEvents(r *run.Run) {
	slices.SortStableFunc(r.ResourceEvents, func(a, b run.ResourceEvent) int { return a.Time.Compare(b.Time) })
}

func (e logEntry) log(certname string) run.Log {
	return run.Log{
		Time:  e.Time.Time,
		Level: string(e.Level),
		// Puppet's "log" report processor puts the host before every source.
		Source:   strings.TrimPrefix(string(e.Source), "//"+certname+"/"),
		Message:  string(e.Message),
		Tags:     e.Tags,
		Manifest: manifest(e.File, e.Line),
	}
}

func manifest(file, line text) string {
	if file == "" || line == "" {
		return string(file)
	}
	return string(file + ":" + line)
}

func addMetric(r *run.Run, category, name string, value float64) {
	switch category {
	case "time":
		if r.Timings == nil {
			r.Timings = map[string]float64{}
		}
		// Further digits tell nothing, and would be a third of a stored run. The total keeps them, since a summary's start goes by it.
		if r.Timings[name] = value; name != "total" {
			r.Timings[name] = math.Round(value*1000) / 1000
		}
	case "resources":
		if r.ResourceCounts == nil {
			r.ResourceCounts = map[string]uint32{}
		}
		r.ResourceCounts[name] = uint32(value)
	}
}

// number reads a count or a duration. Anything else, null included, counts as 0.
func number(t text) float64 {
	value, err := strconv.ParseFloat(string(t), 64)
	if err != nil || math.IsNaN(value) || value < 0 || value > math.MaxUint32 {
		return 0
	}
	return value
}
