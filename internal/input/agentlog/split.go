package agentlog

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
)

// Puppet logs no start of a run, so a run ends with its closing line, or else where
// the log goes back to a step that it has passed.

// step is the part of a run in which a message is logged.
type step int

const (
	// anywhere is for the lines that belong to whichever run is around them.
	anywhere step = iota
	connecting
	fetching
	applying
	closing
	reporting
	outside
)

type position struct {
	step step
	// once means that a run logs it once, or once after each restart.
	once bool
}

var positions = map[puppetmsg.Kind]position{
	puppetmsg.ServerUnavailable:  {step: connecting},
	puppetmsg.RouteFailed:        {step: connecting},
	puppetmsg.NoMoreRoutes:       {step: connecting},
	puppetmsg.FactFailed:         {step: connecting},
	puppetmsg.FactWroteText:      {step: connecting},
	puppetmsg.NoServer:           {fetching, true},
	puppetmsg.NodeRequestFailed:  {fetching, true},
	puppetmsg.UsingEnvironment:   {fetching, true},
	puppetmsg.NodeSwitch:         {fetching, true},
	puppetmsg.CacheSwitch:        {fetching, true},
	puppetmsg.EnvironmentMissing: {fetching, true},
	puppetmsg.Restart:            {fetching, true},
	puppetmsg.Retrieving:         {fetching, true},
	puppetmsg.SyncFailed:         {step: fetching},
	puppetmsg.RequestingCatalog:  {step: fetching},
	puppetmsg.CompiledBy:         {step: fetching},
	puppetmsg.CatalogFailed:      {fetching, true},
	puppetmsg.CachingCatalog:     {fetching, true},
	puppetmsg.UsingCachedCatalog: {step: fetching},
	puppetmsg.CacheRefused:       {step: fetching},
	puppetmsg.CacheNotUsed:       {fetching, true},
	puppetmsg.CompiledLocally:    {fetching, true},
	puppetmsg.Applying:           {applying, true},
	puppetmsg.ResourcesFailed:    {step: applying},
	puppetmsg.CertificateFailed:  {closing, true},
	puppetmsg.CompileFailed:      {closing, true},
	puppetmsg.NoCatalog:          {closing, true},
	puppetmsg.Aborted:            {closing, true},
	puppetmsg.Died:               {step: closing},
	puppetmsg.Applied:            {closing, true},
	puppetmsg.ReportFailed:       {reporting, true},
	puppetmsg.Skipped:            {step: outside},
	puppetmsg.Lifetime:           {step: outside},
}

func stepOf(e *entry) step {
	_, isPlugin := puppetmsg.MatchPlugin(e.Log)
	switch {
	case !strings.HasPrefix(e.Source, "/"):
		return positions[e.message.Kind].step
	case e.Level == "debug":
		return anywhere
	case isPlugin:
		return fetching
	case strings.HasPrefix(e.Source, "/File["): // Outside any stage, as the agent's own folders are.
		return connecting
	}
	return applying
}

const (
	// longestSilence is more than any run stays quiet.
	longestSilence = 2 * time.Hour
	// closingGrace is how long after its closing line a run may still log.
	closingGrace = 3 * time.Second
)

// splitter cuts one stream into runs.
type splitter struct {
	runs    [][]*entry
	current []*entry
	reached step
	seen    map[messageKey]bool
	// undecided follows the current run's closing line. It is that run's if a
	// failure to send the report comes next, and otherwise the next run's.
	undecided []*entry
}

// messageKey identifies a message. The same key twice can mean that another run has begun.
type messageKey struct {
	kind    puppetmsg.Kind
	subject string
}

func (e *entry) messageKey() messageKey {
	m := e.message
	if m.Kind == puppetmsg.Restart {
		return messageKey{m.Kind, m.From}
	}
	return messageKey{m.Kind, m.Subject}
}

func split(entries []*entry) [][]*entry {
	markLateErrors(entries)
	s := &splitter{seen: map[messageKey]bool{}}
	for _, e := range entries {
		s.add(e)
	}
	s.keepLastErrors()
	s.finish()
	s.finish() // What was undecided.
	return s.runs
}

func (s *splitter) add(e *entry) {
	if e.step == outside {
		return
	}
	ended := s.reached >= closing && !e.late
	switch {
	case s.silence(e) > longestSilence:
		s.finish()
		s.finish()
	case ended && e.step == anywhere && len(s.undecided) == 0 && !e.Time.IsZero() && s.silence(e) <= closingGrace:
	case ended && e.step <= connecting:
		s.undecided = append(s.undecided, e)
		return
	case s.beginsAnother(e):
		s.finish()
	}
	s.current, s.undecided = append(append(s.current, s.undecided...), e), nil
	s.reached = max(s.reached, e.step)
	if kind := e.message.Kind; kind == puppetmsg.Restart || kind == puppetmsg.NodeSwitch {
		s.seen = map[messageKey]bool{
			{kind: puppetmsg.NodeRequestFailed}: true,
			{kind: puppetmsg.NodeSwitch}:        true,
			{kind: puppetmsg.UsingEnvironment}:  kind == puppetmsg.Restart,
		}
	}
	s.seen[e.messageKey()] = true
}

func (s *splitter) silence(e *entry) time.Duration {
	if len(s.current) == 0 || e.Time.IsZero() || s.current[len(s.current)-1].Time.IsZero() {
		return 0
	}
	return e.Time.Sub(s.current[len(s.current)-1].Time)
}

func (s *splitter) beginsAnother(e *entry) bool {
	failed := s.reached == closing && !s.seen[messageKey{kind: puppetmsg.Applied}]
	switch {
	case failed && e.step == closing && e.message.Kind != puppetmsg.Applied:
		// One failure can be told twice: in other words, or in the same by puppet apply and by an agent that enrols.
		last, echoes := s.current[len(s.current)-1], e.message.Kind == puppetmsg.CompileFailed || e.message.Kind == puppetmsg.CertificateFailed
		return e.Message == last.Message && !echoes || s.silence(e) > closingGrace
	case e.late && e.message.Kind == puppetmsg.NodeRequestFailed: // A switch has marked it as passed.
		return slices.ContainsFunc(s.current, func(earlier *entry) bool { return earlier.message.Kind == e.message.Kind })
	case positions[e.message.Kind].once && s.seen[e.messageKey()]:
		return true
	case e.late, e.step <= connecting:
		return false
	case s.reached >= closing:
		return e.step != reporting
	}
	return e.step < s.reached
}

// keepLastErrors gives the last run the errors that follow its closing line, since no other run can have them.
func (s *splitter) keepLastErrors() {
	if len(s.undecided) > 0 && !slices.ContainsFunc(s.undecided, (*entry).hasStep) && slices.ContainsFunc(s.undecided, (*entry).isError) &&
		follows(s.current[len(s.current)-1], s.undecided[0]) {
		s.current, s.undecided = append(s.current, s.undecided...), nil
	}
}

func (e *entry) hasStep() bool { return e.step != anywhere }

func (e *entry) isError() bool { return e.IsError() || e.message.Kind == puppetmsg.OtherError }

// showsRun is also true for an error alone, if it is surely Puppet's.
func (e *entry) showsRun() bool {
	return e.hasStep() || e.isError() && (e.ofPuppet || e.message.Kind != puppetmsg.Unrecognised || soundsLikePuppet(e.Message))
}

// soundsLikePuppet goes by the capital with which Puppet begins an error. So does dnf, whose words Puppet quotes only after the command.
func soundsLikePuppet(text string) bool {
	reason := reasons.Find(text, reasons.FromAgent, reasons.FromServer, reasons.FromResource)
	ofPackageManager := strings.HasPrefix(reason, "package_") || strings.HasPrefix(reason, "repository_")
	return strings.IndexFunc(text, unicode.IsLower) > 0 && reason != reasons.Unknown &&
		(!ofPackageManager || puppetmsg.OutputAt(text) > 0 || puppetmsg.TellsOutcome(text) || strings.HasPrefix(text, "Could not update"))
}

// finish ends the current run, unless nothing in it shows that it was one.
func (s *splitter) finish() {
	if slices.ContainsFunc(s.current, (*entry).showsRun) {
		s.runs = append(s.runs, s.current)
	}
	s.current, s.undecided, s.reached, s.seen = s.undecided, nil, anywhere, map[messageKey]bool{}
}
