package puppet

import (
	"errors"
	"regexp"

	"github.com/runtrail/runtrail/internal/run"
)

var (
	// ErrNotReport marks an input that is something other than a report.
	ErrNotReport = errors.New("it is not a Puppet report: expected the YAML that an agent or server writes, an agent's JSON, or PuppetDB's")

	errNotFacts = errors.New("it is not a facts file: expected one from a server's yaml/facts or server_data/facts folder")
)

// Document is one report, summary or set of facts, or the reason why it cannot be
// read. A summary, and Facter's own output, may lack the node's name.
type Document struct {
	Run   *run.Run
	Facts *Facts
	Err   error
}

// Parse reads every document in a text, and returns none if it is anything else.
// What stands above the first, such as a shell prompt, is passed over.
func Parse(input []byte) []Document {
	if documents := parseYAML(input); len(documents) > 0 {
		return documents
	}
	return parseJSON(input)
}

// ParseReports reads a text that must hold reports and nothing else.
func ParseReports(input []byte) (runs []*run.Run, err error) {
	for _, document := range Parse(input) {
		switch {
		case document.Err != nil:
			return nil, document.Err
		case document.Run == nil:
			return nil, ErrNotReport
		case document.Run.Input == run.FromSummary:
			return nil, errors.New("it is a summary, which names no node: send the last_run_report.yaml instead")
		}
		runs = append(runs, document.Run)
	}
	if len(runs) == 0 {
		return nil, ErrNotReport
	}
	return runs, nil
}

// ParseFacts reads a text that must be one node's facts.
func ParseFacts(input []byte) (*Facts, error) {
	documents := Parse(input)
	if len(documents) != 1 || documents[0].Run != nil {
		return nil, errNotFacts
	}
	return documents[0].Facts, documents[0].Err
}

func runDocument(r *run.Run) Document {
	if err := r.Validate(); err != nil {
		return Document{Err: err}
	}
	return Document{Run: r}
}

// longestPrompt spares the search of a report that is one line of JSON.
const longestPrompt = 1024

// lastPrompt is the prompt that a copy from a terminal often ends with, or a ticket's fence.
var lastPrompt = regexp.MustCompile(`^(?:\[?[\w.-]+@\S+.*[#$%>]|(?:PS )?[A-Z]:\\.*>|[$%]|` + "```)$")
