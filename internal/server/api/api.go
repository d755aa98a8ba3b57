// Package api holds the JSON bodies of the HTTP API, and a client for it.
package api

import (
	"encoding/json"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
)

// Routes that the commands use.
const (
	ReportsPath = "/reports"
	UploadPath  = "/reports/upload" // The end of Puppet's default reporturl.
	ImportPath  = "/api/v1/import"
	MissingPath = "/api/v1/import/missing"
	FinishPath  = "/api/v1/import/finish"
	SQLPath     = "/api/v1/sql"
	RetiredPath = "/api/v1/retired/"
	ReplayPath  = "/api/v1/rules/test"
	BackupPath  = "/api/v1/backup"
	ErasePath   = "/api/v1/erase"
	ScrubPath   = "/api/v1/scrub"
	HealthPath  = "/healthz"
	ReadyPath   = "/readyz"
)

// What [ReadyPath] says of a part that is down.
const (
	QueueDown = "NATS does not answer, or cannot write\n"
	StoreDown = "ClickHouse does not answer\n"
)

// MaxImportRecords keeps the query that looks for known runs within ClickHouse's max_query_size.
const MaxImportRecords = 500

// Receipt answers a report that JetStream has taken.
type Receipt struct {
	RunID string `json:"run_id"`
	// Runs is over 1 for a list of reports. RunID is then the first one's.
	Runs int `json:"runs"`
}

// ImportCounts says what became of an import's runs.
type ImportCounts struct {
	Stored int `json:"stored"`
	Known  int `json:"already_known"`
	TooOld int `json:"too_old"`
	// Labelled counts the nodes whose labels came with it.
	Labelled int `json:"labelled"`
	// Logged counts the warnings and errors of servers' logs, also those that were known.
	Logged int `json:"server_log_lines"`
}

// Add counts the other's too.
func (c *ImportCounts) Add(other ImportCounts) {
	c.Stored += other.Stored
	c.Known += other.Known
	c.TooOld += other.TooOld
	c.Labelled += other.Labelled
	c.Logged += other.Logged
}

// RunIDs asks which runs are worth fetching and importing.
type RunIDs struct {
	RunIDs []string `json:"run_ids"`
}

// MissingRuns answers [RunIDs], and counts the others.
type MissingRuns struct {
	RunIDs
	Known  int `json:"already_known"`
	TooOld int `json:"too_old"`
}

// Finish ends an import.
type Finish struct {
	// Since is the earliest start among its runs. The zero time has all runs judged again.
	Since time.Time `json:"since"`
}

// Retirement says whether a node is retired by hand.
type Retirement struct {
	Certname string `json:"certname"`
	Retired  bool   `json:"retired_by_hand"`
}

// Settled counts the set-aside messages that were replayed or discarded.
type Settled struct {
	Messages int `json:"messages"`
}

// Erase asks for the removal of all that is stored of some nodes. Without Confirm it only asks what that would touch.
type Erase struct {
	Certnames []string `json:"certnames"`
	Confirm   bool     `json:"confirm"`
}

// Scrub likewise asks for the server's redaction, with more patterns, to be applied to what is stored.
type Scrub struct {
	Patterns []string `json:"patterns"`
	Confirm  bool     `json:"confirm"`
}

// Removal says what an [Erase] or a [Scrub] touches.
type Removal struct {
	Done  bool     `json:"done"`
	Nodes []string `json:"nodes"`
	// Erased has the nodes of which an earlier erase has left nothing in the views. It may not have got to the disk.
	Erased []string `json:"already_erased"`
	Runs   int      `json:"runs"`
	// Records are labels, heartbeats and the like.
	Records  int `json:"other_records"`
	SetAside int `json:"set_aside_messages"`
	Alerts   int `json:"alerts"`
	// Examples has a few texts as a scrub leaves them.
	Examples []string `json:"examples"`
}

// Touched lists the counts in words, and is empty if all are 0.
func (r Removal) Touched() (parts []string) {
	for i, count := range []int{r.Runs, r.Records, r.SetAside, r.Alerts} {
		if count > 0 {
			parts = append(parts, human.Count(count, []string{"run", "other record", "set-aside message", "alert"}[i]))
		}
	}
	return parts
}

// Replay says when rules would have fired.
type Replay struct {
	Since time.Time      `json:"since"`
	Until time.Time      `json:"until"`
	Rules []ReplayedRule `json:"rules"`
}

// ReplayedRule has a rule's alerts, oldest first.
type ReplayedRule struct {
	Name      string `json:"name"`
	Condition string `json:"condition"`
	// StepSeconds is how often it was evaluated, or 0 if it could not be.
	StepSeconds float64         `json:"step_seconds"`
	Alerts      []ReplayedAlert `json:"alerts"`
	Note        string          `json:"note"`
	Error       string          `json:"error"`
}

// ReplayedAlert has no ResolvedAt if it still fired at the end.
type ReplayedAlert struct {
	Labels      map[string]string `json:"labels"`
	FiredAt     time.Time         `json:"fired_at"`
	ResolvedAt  *time.Time        `json:"resolved_at"`
	Peak        float64           `json:"peak"`
	PeakSummary string            `json:"peak_summary"`
}

// SQLResult is the result of an ad-hoc query.
type SQLResult struct {
	Columns []Column            `json:"columns"`
	Rows    [][]json.RawMessage `json:"rows"`
	// Truncated means that the query had more rows than are given.
	Truncated bool `json:"truncated"`
}

// Column names a column and its ClickHouse type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Error is the body of every refusal.
type Error struct {
	Message string `json:"error"`
	// Status is the HTTP status that it came with.
	Status int `json:"-"`
}

func (e *Error) Error() string { return e.Message }
