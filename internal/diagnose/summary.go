package diagnose

import (
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// Fallback is a way in which an agent carries on with second best.
type Fallback = string

// The fallbacks.
const (
	NodeDefinition     Fallback = "node_definition"
	CachedCatalog      Fallback = "cached_catalog"
	ServerFailover     Fallback = "server_failover"
	EnvironmentMissing Fallback = "environment_missing"
)

// Fallbacks lists the fallbacks, worst first.
var Fallbacks = []Fallback{CachedCatalog, EnvironmentMissing, NodeDefinition, ServerFailover}

// Impact is the worst thing that a run's fallbacks did to it.
type Impact = string

// The impacts, worst first.
const (
	ImpactNoFreshCatalog   Impact = "no_fresh_catalog"
	ImpactWrongEnvironment Impact = "wrong_environment"
	ImpactChurn            Impact = "churn"
	ImpactNone             Impact = "none"
)

// Impacts lists the impacts.
var Impacts = []Impact{ImpactNoFreshCatalog, ImpactWrongEnvironment, ImpactChurn, ImpactNone}

// CatalogSource is where the catalog that a run applied came from.
type CatalogSource = string

// The catalog sources. FromLocal is puppet apply.
const (
	FromServer CatalogSource = "server"
	FromCache  CatalogSource = "cache"
	FromLocal  CatalogSource = "local"
	NoCatalog  CatalogSource = "none"
)

// Kind is a kind of finding.
type Kind = string

// The kinds that one run can show alone.
const (
	KindFallback           Kind = "fallback"
	KindPluginChurn        Kind = "plugin_churn"
	KindFlapping           Kind = "flapping"
	KindEmptyCatalog       Kind = "empty_catalog"
	KindFactError          Kind = "fact_error"
	KindEmptyInterpolation Kind = "empty_interpolation"
)

// KindSilent is a finding about a node, and not about a run. Package explain lists every kind.
const KindSilent Kind = "silent"

// Of the kinds that views find, these are those that another finding can explain, or that a [Series] shows. The others need no name in Go.
const (
	KindStaleCatalog     Kind = "stale_catalog"
	KindResourceCollapse Kind = "resource_collapse"
	KindCohortFailure    Kind = "cohort_failure"
	KindFirstRunFailure  Kind = "first_run_failure"
	KindChangesEveryRun  Kind = "changes_every_run"
)

// InputReport is how a [Summary] spells [run.FromReport].
const InputReport = "report"

// Summary is a row of the runs view, where its columns are described, and the
// body of "check --json". A nil or empty value is one that the input does not give.
type Summary struct {
	RunID                string          `json:"run_id" ch:"run_id"`
	Certname             string          `json:"certname" ch:"certname"`
	ReportedHost         string          `json:"reported_host" ch:"reported_host"`
	StartedAt            *time.Time      `json:"started_at" ch:"started_at"`
	DurationSeconds      *float64        `json:"duration_seconds" ch:"duration_seconds"`
	TransactionUUID      string          `json:"transaction_uuid" ch:"transaction_uuid"`
	Input                string          `json:"input" ch:"input"`
	PuppetVersion        string          `json:"puppet_version" ch:"puppet_version"`
	ConfigurationVersion string          `json:"configuration_version" ch:"configuration_version"`
	CodeCommit           string          `json:"code_commit" ch:"code_commit"`
	CodeID               string          `json:"code_id" ch:"code_id"`
	JobID                string          `json:"job_id" ch:"job_id"`
	Status               run.Status      `json:"status" ch:"status"`
	Noop                 *bool           `json:"noop" ch:"noop"`
	Environment          string          `json:"environment" ch:"environment"`
	Environments         []string        `json:"environments" ch:"environments"`
	SyncedEnvironments   []string        `json:"synced_environments" ch:"synced_environments"`
	Fallbacks            []Fallback      `json:"fallbacks" ch:"fallbacks"`
	FallbackImpact       Impact          `json:"fallback_impact" ch:"fallback_impact"`
	Cause                puppetmsg.Cause `json:"cause" ch:"cause"`
	CauseMessage         string          `json:"cause_message" ch:"cause_message"`
	Reason               string          `json:"reason" ch:"reason"`
	Errors               []string        `json:"errors" ch:"errors"`
	Findings             []Kind          `json:"findings" ch:"findings"`
	CatalogSource        CatalogSource   `json:"catalog_source" ch:"catalog_source"`
	Compiler             string          `json:"compiler" ch:"compiler"`
	FirstSync            bool            `json:"first_sync" ch:"first_sync"`
	PluginsRemoved       uint32          `json:"plugins_removed" ch:"plugins_removed"`
	PluginsAdded         uint32          `json:"plugins_added" ch:"plugins_added"`
	PluginsOverwritten   uint32          `json:"plugins_overwritten" ch:"plugins_overwritten"`
	PluginsRestored      uint32          `json:"plugins_restored" ch:"plugins_restored"`
	PluginSyncSeconds    *float64        `json:"plugin_sync_seconds" ch:"plugin_sync_seconds"`
	ChurnSeconds         *float64        `json:"churn_seconds" ch:"churn_seconds"`
	ResourcesTotal       *uint32         `json:"resources_total" ch:"resources_total"`
	ResourcesChanged     *uint32         `json:"resources_changed" ch:"resources_changed"`
	ResourcesFailed      *uint32         `json:"resources_failed" ch:"resources_failed"`
	ResourcesSkipped     *uint32         `json:"resources_skipped" ch:"resources_skipped"`
	ResourcesPending     uint32          `json:"resources_pending" ch:"resources_pending"`
}

// IsNoop reports whether the run is known to have been a no-op.
func (s Summary) IsNoop() bool { return s.Noop != nil && *s.Noop }

// EventType is a kind of [Event].
type EventType = string

// The event types. A comment names the event's subject.
const (
	EventFallback          EventType = "fallback"           // the fallback
	EventEnvironmentSwitch EventType = "environment_switch" // node, catalog or cache: what named the new one
	EventPluginRemoved     EventType = "plugin_removed"     // the path
	EventPluginAdded       EventType = "plugin_added"       // the path
	EventPluginOverwritten EventType = "plugin_overwritten" // the path
	EventPluginError       EventType = "plugin_error"       // the path
	EventConnectionError   EventType = "connection_error"
	EventCatalogError      EventType = "catalog_error"
	EventReportError       EventType = "report_error"
	EventOtherError        EventType = "other_error"      // the resource, if it is about one
	EventEmptyVariable     EventType = "empty_variable"   // the variable
	EventFactError         EventType = "fact_error"       // the fact or its file
	EventResourceChanged   EventType = "resource_changed" // the resource
	EventResourceFailed    EventType = "resource_failed"  // the resource
	EventResourceNoop      EventType = "resource_noop"    // the resource
	EventResourceAudited   EventType = "resource_audited" // the resource
	EventRefreshMissed     EventType = "refresh_missed"   // the resource
)

// Event is one thing that happened in a run, and a row of the run_events view.
type Event struct {
	Type EventType  `json:"type" ch:"type"`
	Time *time.Time `json:"time" ch:"time"`
	// LogLine counts from 1 in the run's log, and is 0 if no line shows it.
	LogLine    uint32          `json:"log_line,omitempty" ch:"log_line"`
	Subject    string          `json:"subject,omitempty" ch:"subject"`
	Property   string          `json:"property,omitempty" ch:"property"`
	Old        string          `json:"old_value,omitempty" ch:"old_value"`
	New        string          `json:"new_value,omitempty" ch:"new_value"`
	Message    string          `json:"message,omitempty" ch:"message"`
	Cause      puppetmsg.Cause `json:"cause,omitempty" ch:"cause"`
	Corrective bool            `json:"corrective,omitempty" ch:"corrective"`
	// Manifest is the file:line that declares the resource, or that an error names.
	Manifest string `json:"manifest,omitempty" ch:"manifest"`
	// Reason is set wherever Cause is, in the first 200 such events. Evidence is the line that decides it, if the message is not that line.
	Reason   string `json:"reason,omitempty" ch:"reason"`
	Evidence string `json:"evidence,omitempty" ch:"evidence"`
	// Skipped counts the resources that are known to have been skipped because this one failed.
	Skipped uint32 `json:"skipped,omitempty" ch:"skipped"`
	// Path is that of a file with a title of its own, where the log tells it.
	Path string `json:"path,omitempty" ch:"path"`
	// ContainmentPath is where the views get the class from.
	ContainmentPath []string `json:"-" ch:"-"`
}

// OfType returns the events that have one of the types.
func OfType(events []Event, types ...EventType) (matching []Event) {
	for _, event := range events {
		if slices.Contains(types, event.Type) {
			matching = append(matching, event)
		}
	}
	return matching
}
