// Package run is the model of one Puppet run, as its input states it. Nothing
// here is a judgement: package diagnose makes those.
//
// The JSON names are part of the queue and spool formats. Add fields freely, but
// never rename one or change its meaning.
package run

import "time"

// Status is Puppet's own verdict on a run.
type Status = string

// The statuses. Unknown is for inputs that do not show the outcome.
const (
	Failed    Status = "failed"
	Changed   Status = "changed"
	Unchanged Status = "unchanged"
	Unknown   Status = "unknown"
)

// Values of [Run.CachedCatalogStatus].
const (
	CacheNotUsed   = "not_used"
	CacheRequested = "explicitly_requested"
	CacheOnFailure = "on_failure"
)

// Input is the kind of file that a run was read from.
type Input = string

// The inputs. Only a report has the run's exact start, and so its identity.
const (
	FromReport  Input = ""
	FromLog     Input = "log"
	FromSummary Input = "summary"
)

// Run is one run of a Puppet agent. What the input does not say is left zero.
type Run struct {
	Certname        string    `json:"certname"`
	StartedAt       time.Time `json:"started_at"`
	TransactionUUID string    `json:"transaction_uuid,omitempty"`
	Input           Input     `json:"input,omitempty"`
	// ReportedHost is the report's own name for the node, where its sender's certificate has another.
	ReportedHost string `json:"reported_host,omitempty"`

	PuppetVersion        string `json:"puppet_version,omitempty"`
	ConfigurationVersion string `json:"configuration_version,omitempty"`
	CatalogUUID          string `json:"catalog_uuid,omitempty"`
	CodeID               string `json:"code_id,omitempty"`
	JobID                string `json:"job_id,omitempty"`
	// Environment is where the agent ended, or had got to when it failed.
	Environment         string `json:"environment,omitempty"`
	Status              Status `json:"status,omitempty"`
	Noop                *bool  `json:"noop,omitzero"`
	CachedCatalogStatus string `json:"cached_catalog_status,omitempty"`
	// ServerUsed is the host:port picked from server_list.
	ServerUsed string `json:"server_used,omitempty"`
	// Producer is the server that took the report, which only PuppetDB records.
	Producer string `json:"producer,omitempty"`

	// Timings is Puppet's "time" metric: seconds by phase and by resource type.
	Timings map[string]float64 `json:"timings,omitempty"`
	// ResourceCounts is Puppet's "resources" metric: total, changed, failed and so on.
	ResourceCounts map[string]uint32 `json:"resource_counts,omitempty"`

	Logs           []Log           `json:"logs,omitempty"`
	ResourceEvents []ResourceEvent `json:"resource_events,omitempty"`
	// Slowest holds the resources that took longest, slowest first.
	Slowest []ResourceTime `json:"slowest,omitempty"`
}

// Log is one of a run's messages, which may span several lines of text.
type Log struct {
	Time    time.Time `json:"time,omitzero"`
	Level   string    `json:"level,omitempty"`
	Source  string    `json:"source,omitempty"`
	Message string    `json:"message"`
	Tags    []string  `json:"tags,omitempty"`
	// Manifest is the file:line that the message is about.
	Manifest string `json:"manifest,omitempty"`
}

// IsError reports whether the message was logged at err or a worse level.
func (l Log) IsError() bool {
	switch l.Level {
	case "err", "alert", "emerg", "crit":
		return true
	}
	return false
}

// ResourceEvent is what Puppet did, or would have done, to one property of a resource.
type ResourceEvent struct {
	Time time.Time `json:"time,omitzero"`
	// Resource is a reference such as File[/etc/motd].
	Resource string `json:"resource"`
	Property string `json:"property,omitempty"`
	// Status is success, failure, noop or audit.
	Status     string `json:"status"`
	Previous   string `json:"previous,omitempty"`
	Desired    string `json:"desired,omitempty"`
	Message    string `json:"message,omitempty"`
	Corrective bool   `json:"corrective,omitzero"`
	// Manifest is the file:line that declares the resource.
	Manifest string `json:"manifest,omitempty"`
	// ContainmentPath leads from the stage, through classes and defined types, to the resource.
	ContainmentPath []string `json:"containment_path,omitempty"`
}

// ResourceTime is how long one resource took to evaluate.
type ResourceTime struct {
	Resource string  `json:"resource"`
	Seconds  float64 `json:"seconds"`
}

// Fullness ranks copies of one run. The store keeps the highest.
func (r *Run) Fullness() uint64 {
	fullness := len(r.Logs) + len(r.ResourceEvents) + len(r.Slowest) + len(r.Timings) + len(r.ResourceCounts)
	for _, field := range []string{
		r.PuppetVersion, r.ConfigurationVersion, r.CatalogUUID, r.CodeID, r.JobID,
		r.Environment, r.CachedCatalogStatus, r.ServerUsed, r.Producer,
	} {
		if field != "" {
			fullness++
		}
	}
	return uint64(fullness)
}
