package fleetsim

import (
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/run"
)

type yamlReport struct {
	Host                 string                  `yaml:"host"`
	Time                 string                  `yaml:"time"`
	ConfigurationVersion string                  `yaml:"configuration_version,omitempty"`
	TransactionUUID      string                  `yaml:"transaction_uuid"`
	ReportFormat         int                     `yaml:"report_format"`
	PuppetVersion        string                  `yaml:"puppet_version"`
	Status               string                  `yaml:"status"`
	Noop                 *bool                   `yaml:"noop"`
	Environment          string                  `yaml:"environment"`
	Logs                 []yamlLog               `yaml:"logs"`
	Metrics              map[string]yamlMetric   `yaml:"metrics"`
	ResourceStatuses     map[string]yamlResource `yaml:"resource_statuses"`
	ServerUsed           string                  `yaml:"server_used"`
	CatalogUUID          string                  `yaml:"catalog_uuid,omitempty"`
	CachedCatalogStatus  string                  `yaml:"cached_catalog_status"`
}

type yamlLog struct {
	Level   string   `yaml:"level"`
	Message string   `yaml:"message"`
	Source  string   `yaml:"source"`
	Tags    []string `yaml:"tags"`
	Time    string   `yaml:"time"`
}

type yamlMetric struct {
	Values [][3]any `yaml:"values"`
}

type yamlResource struct {
	File           string      `yaml:"file"`
	EvaluationTime float64     `yaml:"evaluation_time"`
	Events         []yamlEvent `yaml:"events"`
}

type yamlEvent struct {
	Property      string `yaml:"property"`
	PreviousValue string `yaml:"previous_value"`
	DesiredValue  string `yaml:"desired_value"`
	Message       string `yaml:"message"`
	Status        string `yaml:"status"`
	Time          string `yaml:"time"`
	Corrective    bool   `yaml:"corrective_change"`
}

// YAML writes a simulated run as a report file.
func YAML(r *run.Run) ([]byte, error) {
	report := yamlReport{
		Host: r.Certname, Time: r.StartedAt.Format(time.RFC3339Nano), ConfigurationVersion: r.ConfigurationVersion,
		TransactionUUID: r.TransactionUUID, ReportFormat: 12, PuppetVersion: r.PuppetVersion, Status: r.Status, Noop: r.Noop,
		Environment: r.Environment, ServerUsed: r.ServerUsed, CatalogUUID: r.CatalogUUID, CachedCatalogStatus: r.CachedCatalogStatus,
		Metrics:          map[string]yamlMetric{"time": metric(r.Timings), "resources": metric(r.ResourceCounts)},
		ResourceStatuses: map[string]yamlResource{},
	}
	for _, line := range r.Logs {
		report.Logs = append(report.Logs, yamlLog{line.Level, line.Message, line.Source, line.Tags, line.Time.Format(time.RFC3339Nano)})
	}
	for _, timed := range r.Slowest {
		report.ResourceStatuses[timed.Resource] = yamlResource{EvaluationTime: timed.Seconds}
	}
	for _, event := range r.ResourceEvents { // The agent makes at most one for a resource.
		report.ResourceStatuses[event.Resource] = yamlResource{event.Manifest, report.ResourceStatuses[event.Resource].EvaluationTime, []yamlEvent{
			{event.Property, event.Previous, event.Desired, event.Message, event.Status, event.Time.Format(time.RFC3339Nano), event.Corrective},
		}}
	}
	body, err := yaml.Marshal(report)
	return append([]byte("--- !ruby/object:Puppet::Transaction::Report\n"), body...), err
}

func metric[Number uint32 | float64](values map[string]Number) (m yamlMetric) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		m.Values = append(m.Values, [3]any{name, name, values[name]})
	}
	return m
}
