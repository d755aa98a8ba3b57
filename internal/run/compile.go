package run

import (
	"errors"
	"time"
)

// Outcome is what an entry of Puppet Server's log is about.
type Outcome = string

// The outcomes. Untied is a line that is not certain to belong to any compile.
// After Restarted, the server's workers have forgotten what they have warned of.
const (
	Compiled      Outcome = "compiled"
	CompileFailed Outcome = "failed"
	Untied        Outcome = "untied"
	Restarted     Outcome = "restarted"
)

// Compile is what Puppet Server's log says of one compile. With the outcomes [Untied] and [Restarted] it is about the compiler alone.
type Compile struct {
	// Compiler is empty for an imported log that was given no name.
	Compiler string `json:"compiler,omitempty"`
	Certname string `json:"certname,omitempty"`
	// At and Line are those of the line that ended it, and with Certname its identity by any route.
	At      time.Time `json:"at"`
	Line    uint32    `json:"line"`
	Outcome Outcome   `json:"outcome"`

	Environment string  `json:"environment,omitempty"`
	Seconds     float64 `json:"seconds,omitzero"`
	// Logs has its warnings and errors. The last of a failed compile's is what ended it. Omitted counts those over the limit.
	Logs    []Log  `json:"logs,omitempty"`
	Omitted uint32 `json:"omitted,omitzero"`
	// VariablesSet has those that Hiera once found empty on this node, and that are among its facts now.
	VariablesSet []string `json:"variables_set,omitempty"`
}

// IsWorthKeeping is false for a compile about which the server had nothing to say.
func (c *Compile) IsWorthKeeping() bool {
	return c.Outcome == Restarted || len(c.Logs)+len(c.VariablesSet) > 0
}

// Validate says why it cannot be stored, if it cannot.
func (c *Compile) Validate() error {
	switch {
	case KnownTime(c.At) == nil:
		return errors.New("its time is not between 1970 and 2099")
	case c.Certname == "" && c.Outcome != Compiled && c.Outcome != CompileFailed:
		return nil
	}
	return ValidateCertname(c.Certname)
}
