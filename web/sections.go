package web

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/query"
)

// listedNodes is how many nodes a section shows until it is asked for all.
const listedNodes = 5

// section is the overview's list of the nodes that have one kind of finding.
type section struct {
	Kind, Title string
	// Detail heads the column of the findings' details.
	Detail string
	// WhenNone keeps the section on the page even if it is empty.
	WhenNone string

	Listed                  []query.Finding
	Active, Cleared, Hidden int
}

var sections = []section{
	{Kind: diagnose.KindFlapping, Title: "Flapping nodes", Detail: "Environments", WhenNone: "No node flapped in this range."},
	{Kind: diagnose.KindPluginChurn, Title: "Nodes that lose time to plugin churn", Detail: "Time", WhenNone: "No plugins churned in this range."},
	{Kind: diagnose.KindFallback, Title: "Nodes that fall back", Detail: "Fallback", WhenNone: "No run fell back in this range."},
	{Kind: diagnose.KindStaleCatalog, Title: "Green on a cached catalog", Detail: "Since"},
	{Kind: diagnose.KindStaleCode, Title: "Compiled from replaced code", Detail: "Compiler and commit"},
	{Kind: diagnose.KindEmptyCatalog, Title: "Green with an empty catalog"},
	{Kind: diagnose.KindResourceCollapse, Title: "Catalogs that collapsed", Detail: "Size"},
	{Kind: diagnose.KindCohortFailure, Title: "Errors that hit one group", Detail: "Group and error"},
	{Kind: diagnose.KindFirstRunFailure, Title: "First runs that failed", Detail: "Hiera key"},
	{Kind: diagnose.KindFactError, Title: "Facts that failed", Detail: "Fact"},
	{Kind: diagnose.KindEmptyInterpolation, Title: "Empty variables in Hiera", Detail: "Variable"},
	{Kind: diagnose.KindChangesEveryRun, Title: "Changes on every run", Detail: "Resource"},
}

// sortIntoSections keeps the findings' order, and lists all of the one kind that is asked for in full.
func sortIntoSections(findings []query.Finding, inFull diagnose.Kind) []section {
	filled := slices.Clone(sections)
	for i := range filled {
		for _, finding := range findings {
			if finding.Kind == filled[i].Kind {
				filled[i].add(finding, finding.Kind == inFull)
			}
		}
	}
	return filled
}

func (s *section) add(finding query.Finding, inFull bool) {
	if finding.Active {
		s.Active++
	} else {
		s.Cleared++
	}
	if inFull || len(s.Listed) < listedNodes {
		s.Listed = append(s.Listed, finding)
	} else {
		s.Hidden++
	}
}
