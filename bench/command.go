package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// storeReport is the body of PuppetDB's store_report command, version 8. Its YAML keys are those of Puppet's report.
type storeReport struct {
	Certname             string    `json:"certname" yaml:"host"`
	StartTime            isoTime   `json:"start_time" yaml:"time"`
	EndTime              time.Time `json:"end_time" yaml:"-"`
	Producer             string    `json:"producer" yaml:"-"`
	ProducerTimestamp    time.Time `json:"producer_timestamp" yaml:"-"`
	ConfigurationVersion string    `json:"configuration_version" yaml:"configuration_version"`
	Environment          string    `json:"environment" yaml:"environment"`
	Status               string    `json:"status" yaml:"status"`
	Noop                 bool      `json:"noop" yaml:"noop"`
	NoopPending          bool      `json:"noop_pending" yaml:"noop_pending"`
	CorrectiveChange     bool      `json:"corrective_change" yaml:"corrective_change"`
	PuppetVersion        string    `json:"puppet_version" yaml:"puppet_version"`
	ReportFormat         int       `json:"report_format" yaml:"report_format"`
	TransactionUUID      string    `json:"transaction_uuid" yaml:"transaction_uuid"`
	CatalogUUID          string    `json:"catalog_uuid" yaml:"catalog_uuid"`
	CodeID               *string   `json:"code_id" yaml:"code_id"`
	JobID                *string   `json:"job_id" yaml:"job_id"`
	CachedCatalogStatus  string    `json:"cached_catalog_status" yaml:"cached_catalog_status"`

	Logs      []logLine  `json:"logs" yaml:"logs"`
	Metrics   []metric   `json:"metrics" yaml:"-"`
	Resources []resource `json:"resources" yaml:"-"`
}

type logLine struct {
	Level   string   `json:"level"`
	Message string   `json:"message"`
	Source  string   `json:"source"`
	Tags    []string `json:"tags"`
	Time    isoTime  `json:"time"`
	File    *string  `json:"file"`
	Line    *int     `json:"line"`
}

type metric struct {
	Category string  `json:"category"`
	Name     string  `json:"name"`
	Value    float64 `json:"value"`
}

type resource struct {
	Type             string   `json:"resource_type" yaml:"resource_type"`
	Title            string   `json:"resource_title"`
	Time             isoTime  `json:"timestamp"`
	Skipped          bool     `json:"skipped"`
	File             *string  `json:"file"`
	Line             *int     `json:"line"`
	ContainmentPath  []string `json:"containment_path" yaml:"containment_path"`
	CorrectiveChange bool     `json:"corrective_change" yaml:"corrective_change"`
	Events           []event  `json:"events"`
}

type event struct {
	Status           string  `json:"status"`
	Time             isoTime `json:"timestamp"`
	Name             *string `json:"name"`
	Property         *string `json:"property"`
	OldValue         value   `json:"old_value" yaml:"previous_value"`
	NewValue         value   `json:"new_value" yaml:"desired_value"`
	Message          string  `json:"message"`
	CorrectiveChange bool    `json:"corrective_change" yaml:"corrective_change"`
}

// value is a string, or a list of them in brackets.
type value string

func (v *value) UnmarshalYAML(node *yaml.Node) error {
	if *v = value(node.Value); node.Kind == yaml.SequenceNode {
		var items []string
		err := node.Load(&items)
		*v = value(fmt.Sprint(items))
		return err
	}
	return nil
}

// isoTime is read from a quoted string, which YAML does not take for a time.
type isoTime struct{ time.Time }

func (t *isoTime) UnmarshalYAML(node *yaml.Node) error { return t.UnmarshalText([]byte(node.Value)) }

// readLabReport converts one as Puppet Server's terminus does, which leaves out the unchanged resources.
func readLabReport(name string) (storeReport, error) {
	var report struct {
		storeReport `yaml:",inline"`
		ByCategory  map[string]struct{ Values [][3]string } `yaml:"metrics"`
		Statuses    map[string]resource                     `yaml:"resource_statuses"`
	}
	text, err := puppet.ReadFileText(samples.Path("reports/" + name))
	if err == nil {
		err = yaml.Load(text, &report)
	}
	if err != nil {
		return storeReport{}, fmt.Errorf("read %s: %w", name, err)
	}
	for _, category := range slices.Sorted(maps.Keys(report.ByCategory)) {
		for _, triple := range report.ByCategory[category].Values {
			m := metric{Category: category, Name: triple[0]}
			if _, err := fmt.Sscan(triple[2], &m.Value); err != nil {
				return storeReport{}, fmt.Errorf("read the metric %s of %s: %w", m.Name, name, err)
			}
			report.Metrics = append(report.Metrics, m)
		}
	}
	report.Resources = []resource{}
	for _, reference := range slices.Sorted(maps.Keys(report.Statuses)) {
		if status := report.Statuses[reference]; status.Skipped || len(status.Events) > 0 {
			report.Resources = append(report.Resources, status)
		}
	}
	return report.storeReport, nil
}
