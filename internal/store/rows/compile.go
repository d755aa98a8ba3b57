package rows

import (
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// Warnings are the columns that a run and a compile have in common.
type Warnings struct {
	WarningID       []uint64 `ch:"warning.id"`
	WarningLogLine  []uint32 `ch:"warning.log_line"`
	WarningMessage  []string `ch:"warning.message"`
	WarningManifest []string `ch:"warning.manifest"`
	WarningKind     []string `ch:"warning.kind"`
	WarningReason   []string `ch:"warning.reason"`
	WarningOnce     []bool   `ch:"warning.once"`
}

func newWarnings(all []diagnose.Warning) (row Warnings) {
	for _, w := range all {
		row.WarningID = append(row.WarningID, w.ID)
		row.WarningLogLine = append(row.WarningLogLine, w.LogLine)
		row.WarningMessage = append(row.WarningMessage, w.Message)
		row.WarningManifest = append(row.WarningManifest, w.Manifest)
		row.WarningKind = append(row.WarningKind, w.Kind)
		row.WarningReason = append(row.WarningReason, w.Reason)
		row.WarningOnce = append(row.WarningOnce, w.Once)
	}
	return row
}

// Logged is where and when a server logged something. It has the key of a [Compile] and of [Variables].
type Logged struct {
	Certname    string    `ch:"certname"`
	LoggedAt    time.Time `ch:"logged_at"`
	LineID      uint32    `ch:"line_id"`
	Compiler    string    `ch:"compiler"`
	Named       uint8     `ch:"named"`
	Environment string    `ch:"environment"`
}

func newLogged(c *run.Compile) Logged {
	return Logged{c.Certname, c.At, c.Line, c.Compiler, uint8(min(len(c.Compiler), 255)), c.Environment}
}

// Compile is a row of stored_compiles.
type Compile struct {
	Logged
	Warnings
	StartedSecond time.Time `ch:"started_second"`
	ReceivedAt    time.Time `ch:"received_at"`
	Outcome       string    `ch:"outcome"`
	Seconds       float64   `ch:"seconds"`
	Omitted       uint32    `ch:"omitted_lines"`
	Error         string    `ch:"error"`
	Reason        string    `ch:"reason"`
	Remedy        string    `ch:"remedy"`

	LogTime    []*time.Time `ch:"log.time"`
	LogLevel   []string     `ch:"log.level"`
	LogSource  []string     `ch:"log.source"`
	LogMessage []string     `ch:"log.message"`
}

// NewCompile returns the row of one that reached the queue at received.
func NewCompile(c *run.Compile, received time.Time) *Compile {
	row := &Compile{
		Logged: newLogged(c), Warnings: newWarnings(diagnose.WarningsOfCompile(c)), ReceivedAt: received,
		StartedSecond: time.Unix(max(0, c.At.Unix()-int64(min(max(c.Seconds, 0), 3600))), 0), Outcome: c.Outcome, Seconds: c.Seconds, Omitted: c.Omitted,
	}
	for _, line := range c.Logs {
		row.LogTime = append(row.LogTime, run.KnownTime(line.Time))
		row.LogLevel = append(row.LogLevel, line.Level)
		row.LogSource = append(row.LogSource, line.Source)
		row.LogMessage = append(row.LogMessage, line.Message)
	}
	if c.Outcome == run.CompileFailed && len(c.Logs) > 0 {
		row.Error = c.Logs[len(c.Logs)-1].Message
		_, problem, _ := diagnose.ProblemOfServer(row.Error, true)
		row.Reason, row.Remedy = problem.Reason, problem.Remedy
	}
	return row
}

// Texts lists all that redaction can change in a row.
func (c *Compile) Texts() []string { return slices.Concat(c.LogMessage, c.LogSource) }

// Reworded returns the row with other lines. It keeps its reason, which they may no longer bear out.
func (c *Compile) Reworded(reword func([]run.Log) []run.Log) *Compile {
	stated := &run.Compile{
		Compiler: c.Compiler, Certname: c.Certname, At: c.LoggedAt, Line: c.LineID, Outcome: c.Outcome, Environment: c.Environment, Seconds: c.Seconds, Omitted: c.Omitted,
	}
	for i, level := range c.LogLevel {
		stated.Logs = append(stated.Logs, run.Log{Time: run.TimeOrZero(c.LogTime[i]), Level: level, Source: c.LogSource[i], Message: c.LogMessage[i]})
	}
	stated.Logs = reword(stated.Logs)
	after := NewCompile(stated, c.ReceivedAt)
	after.Reason = c.Reason
	return after
}

// Variables is a row of stored_variables.
type Variables struct {
	Logged
	StoredAt  time.Time `ch:"stored_at"`
	Empty     []string  `ch:"empty_variables"`
	Set       []string  `ch:"set_variables"`
	Restarted bool      `ch:"restarted"`
}

// AddCompile adds the rows of what a server logged, which reached the queue at received.
func (b *Batch) AddCompile(c *run.Compile, received time.Time) {
	if len(c.Logs) > 0 {
		b.compiles = append(b.compiles, NewCompile(c, received))
	}
	row := &Variables{Logged: newLogged(c), StoredAt: b.StoredAt, Set: c.VariablesSet, Restarted: c.Outcome == run.Restarted}
	for _, line := range c.Logs {
		if variable := puppetmsg.EmptyVariableIn(line); variable != "" {
			row.Empty = append(row.Empty, variable)
		}
	}
	if len(row.Empty)+len(row.Set) > 0 || row.Restarted {
		b.variables = append(b.variables, row)
	}
}
