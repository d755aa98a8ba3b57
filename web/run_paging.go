package web

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/query"
)

// This file keeps a run's page and JSON small, whatever the run. SQL has all of it.

const (
	// mostTypes is more than a real catalog has.
	mostTypes = 500
	// runsAtOnce bounds the memory of the runs that are read whole.
	runsAtOnce = 3

	linesOnPage, resourcesOnPage = 2000, 500
	// A list also ends once its texts have bytesOnPage, and none of them has over longestText.
	bytesOnPage, longestText = 400 << 10, 100 << 10
	// longestQuote is for a text that the page repeats from its log.
	longestQuote = 4 << 10
	// mostOfAKind bounds the findings, the slowest resources, the rows of the timeline, and the lines that prove one finding.
	mostOfAKind = 50
)

// place reads a number that counts from 1, which is also the default.
func (v *visit) place(name string) int {
	value := v.text(name)
	place, err := strconv.ParseUint(value, 10, 31)
	if value != "" && (err != nil || place == 0) {
		v.refuse(name, "%q is not a number from 1 on", value)
	}
	return max(1, int(place))
}

func clipped(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// pageOf returns a copy of the first rows, with their texts cut.
func pageOf[Row any](rows []Row, most, longest int, texts func(*Row) []*string) []Row {
	page, size := append([]Row{}, rows[:min(len(rows), most)]...), 0
	for i := range page {
		for _, text := range texts(&page[i]) {
			*text = clipped(*text, longest)
			size += len(*text)
		}
		if size > bytesOnPage {
			return page[:i+1]
		}
	}
	return page
}

func textsOfLine(l *query.LogLine) []*string { return []*string{&l.Source, &l.Message} }

func textsOfEvent(e *diagnose.Event) []*string {
	return []*string{&e.Subject, &e.Message, &e.Old, &e.New, &e.Evidence}
}

// cutDown takes a page that has the whole run.
func (p *runPage) cutDown(fromLine, fromResource int) {
	lines := slices.DeleteFunc(p.Log.Rows, func(l query.LogLine) bool { return int(l.Line) < fromLine })
	if p.Log.Rows = pageOf(lines, linesOnPage, longestText, textsOfLine); len(p.Log.Rows) < len(lines) {
		p.NextLine = lines[len(p.Log.Rows)].Line
	}
	p.ResourceRows = uint64(len(p.Resources.Rows))
	resources := p.Resources.Rows[min(fromResource-1, len(p.Resources.Rows)):]
	if p.Resources.Rows = pageOf(resources, resourcesOnPage, longestText, textsOfEvent); len(p.Resources.Rows) < len(resources) {
		p.NextResource = fromResource + len(p.Resources.Rows)
	}

	p.Run.CauseMessage = clipped(p.Run.CauseMessage, longestText)
	timed := min(len(p.Run.SlowestResources), mostOfAKind)
	p.Run.SlowestResources, p.Run.SlowestSeconds = p.Run.SlowestResources[:timed], p.Run.SlowestSeconds[:timed]
	p.Run.Timings = withFewTypes(p.Run.Timings)
	p.Timeline = p.Timeline[:min(len(p.Timeline), mostOfAKind)]
	for i := range p.Failures {
		p.Failures[i].Message = clipped(p.Failures[i].Message, longestQuote)
	}
	p.Explanations = p.Explanations[:min(len(p.Explanations), mostOfAKind)]
	for i := range p.Explanations {
		e := &p.Explanations[i]
		e.Reason, e.Lines = clipped(e.Reason, longestQuote), pageOf(e.Lines, mostOfAKind, longestQuote, textsOfLine)
		e.Evidence = e.Evidence[:len(e.Lines)]
	}
	if p.Comparison != nil {
		p.Comparison.NewMessages = pageOf(p.Comparison.NewMessages, maxNewMessages, longestQuote, textsOfLine)
	}
}

// withFewTypes sums up the types of resources beyond the slowest.
func withFewTypes(timings map[string]float64) map[string]float64 {
	types, kept := timedTypes(timings), maps.Clone(timings)
	for _, quick := range types[min(len(types), mostTypes):] {
		delete(kept, quick.Name)
		kept["(other)"] += quick.Seconds
	}
	return kept
}

// lineURL leads to a line of the whole log, on whichever page it is.
func (v *visit) lineURL(line uint32) string {
	from := ""
	if line > v.firstLines {
		from = strconv.Itoa(int(line))
	}
	return v.here("level", "", "from_line", from) + "#L" + strconv.Itoa(int(line))
}
