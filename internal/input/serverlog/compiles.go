package serverlog

import (
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// This file ties lines to compiles. A warning names no node, but a thread serves one request at a time, and the line that ends a compile does.

const (
	// A line waits for the end of its compile as long as an agent waits for its catalog.
	longestCompile = 10 * time.Minute
	// A failure does not say when its compile began. That is taken to be no longer ago than the log's longest compile took, or shortestGuess.
	shortestGuess = 15 * time.Second
	// startSlack is for the time between the end of a compile and its line.
	startSlack = 250 * time.Millisecond
	// echoTime is that within which the server logs a failure for the second and third time.
	echoTime = 5 * time.Second

	// These bound what a flood can cost. What Puppet logs only once is kept beyond them, since it bounds those itself.
	maxMessage         = 2000
	maxLinesOfCompile  = 50
	maxLoggedOnce      = 200
	maxThreads         = 500
	maxUntiedPerMinute = 60
)

var (
	compiled    = regexp.MustCompile(`^Compiled (?:static )?catalog for (\S+)(?: in environment (\S+))? in (\d+(?:\.\d+)?) seconds`)
	nodeUnknown = regexp.MustCompile(`^(?:Server Error: )?Failed when searching for node (\S+): `)
	scope       = regexp.MustCompile(`^(Scope\(.*?\]\)) ?`)
	// outsideCompile is what a request's thread logs while it compiles nothing.
	outsideCompile = regexp.MustCompile(`^(?:Server Error: |Requested environment '|Could not retrieve either serverip|Report \w+ failed|Unable to submit report)`)
)

// Tracker turns a log's entries into compiles. As JSON it is all that a reader needs to go on where it stopped.
type Tracker struct {
	Compiler string         `json:"-"`
	Zone     *time.Location `json:"-"`
	// Redact takes the secrets out of lines before they are cut short or saved. Those of a compile are left to its sender, who has them all.
	Redact func([]run.Log) []run.Log `json:"-"`

	Threads map[string]*thread `json:"threads"`
	Longest time.Duration      `json:"longest"`
	// Last is the latest entry's time, and Ordinal counts the entries that have it.
	Last    time.Time `json:"last"`
	Ordinal uint32    `json:"ordinal"`
	// Untied has a checksum of each message that was sent alone in Minute. Omitted counts those that were not, since the last that was.
	Minute  time.Time `json:"minute"`
	Untied  []uint32  `json:"untied"`
	Omitted uint32    `json:"omitted"`
}

// thread has the lines that wait for the end of a compile, or else the node whose compile has just failed.
type thread struct {
	Lines   []line    `json:"lines"`
	Omitted uint32    `json:"omitted"`
	Failed  string    `json:"failed"`
	Last    time.Time `json:"last"`
}

type line struct {
	run.Log
	ID uint32 `json:"id"`
}

// Take returns what the entry completes, also compiles that are not worth keeping.
func (t *Tracker) Take(e Entry) (done []*run.Compile) {
	at := e.At(t.Zone)
	if run.KnownTime(at) == nil || e.Thread == "" {
		return nil
	}
	if t.Threads == nil {
		t.Threads = map[string]*thread{}
	}
	if at.Unix() != t.Last.Unix() {
		done = t.Expire(at)
	}
	if t.Ordinal++; !at.Equal(t.Last) {
		t.Last, t.Ordinal = at, 0
	}
	l := line{run.Log{Time: at, Level: "warning", Source: e.Logger, Message: e.Message}, crc32.ChecksumIEEE([]byte(e.Thread)) + t.Ordinal}
	if e.IsError() {
		l.Level = "err"
	}
	ofPuppet := e.Logger == "puppetserver" || e.Logger == "puppet-server"
	if ofPuppet {
		l.Source = "Puppet"
		if called := scope.FindStringSubmatch(e.Message); called != nil {
			l.Source, l.Message = called[1], e.Message[len(called[0]):]
		}
	}
	switch groups := compiled.FindStringSubmatch(e.Message); {
	case groups != nil && ofPuppet && e.Level == "INFO":
		seconds, _ := strconv.ParseFloat(groups[3], 64) // The pattern has seen to that.
		took := time.Duration(min(seconds, longestCompile.Seconds()) * float64(time.Second))
		t.Longest = max(t.Longest, took)
		return append(done, t.end(e.Thread, took, &run.Compile{Certname: groups[1], At: at, Line: l.ID, Outcome: run.Compiled, Environment: groups[2], Seconds: seconds})...)
	case e.Message == "Initializing the JRuby service" && strings.HasSuffix(e.Logger, "puppet-service"), e.Message == "Beginning shutdown sequence":
		return append(done, &run.Compile{Compiler: t.Compiler, At: at, Line: l.ID, Outcome: run.Restarted})
	case e.Level != "WARN" && !e.IsError():
		return done
	case failedNode(l.Log) != "":
		return append(done, t.fail(e.Thread, l)...)
	case !ofPuppet, outsideCompile.MatchString(l.Message), t.Threads[e.Thread] == nil && len(t.Threads) >= maxThreads:
		return append(done, t.untie(t.kept(l))...)
	}
	t.hold(e.Thread, t.kept(l))
	return done
}

// failedNode returns the node whose compile the line ends, or "".
func failedNode(l run.Log) string {
	if !l.IsError() || l.Source != "Puppet" {
		return ""
	}
	for _, pattern := range []*regexp.Regexp{nodeUnknown, onNode} {
		if all := pattern.FindAllStringSubmatch(l.Message, -1); all != nil {
			return all[len(all)-1][1]
		}
	}
	return ""
}

// kept leaves both ends of a long message, since its place comes last.
func (t *Tracker) kept(l line) line {
	if len(l.Source) > maxMessage || len(l.Message) > maxMessage {
		l.Log = t.Redact([]run.Log{l.Log})[0]
	}
	if l.Source = strings.ToValidUTF8(l.Source[:min(len(l.Source), maxMessage)], ""); len(l.Message) > maxMessage {
		l.Message = strings.ToValidUTF8(l.Message[:maxMessage*3/4]+" … "+l.Message[len(l.Message)-maxMessage/4:], "")
	}
	return l
}

// Saved returns a copy whose waiting lines are redacted.
func (t *Tracker) Saved() Tracker {
	saved := *t
	saved.Threads = map[string]*thread{}
	for name, held := range t.Threads {
		copied, logs := *held, make([]run.Log, len(held.Lines))
		for i, l := range held.Lines {
			logs[i] = l.Log
		}
		copied.Lines = nil
		for i, redacted := range t.Redact(logs) {
			copied.Lines = append(copied.Lines, line{redacted, held.Lines[i].ID})
		}
		saved.Threads[name] = &copied
	}
	return saved
}

// room is how many lines there may be before this one.
func room(usual int, l line) int {
	if puppetmsg.IsLoggedOnce(l.Log) {
		return usual + maxLoggedOnce
	}
	return usual
}

func (t *Tracker) hold(name string, l line) {
	if t.Threads[name] == nil {
		t.Threads[name] = &thread{}
	}
	held := t.Threads[name]
	held.Failed, held.Last = "", l.Time
	held.Lines = slices.DeleteFunc(held.Lines, func(earlier line) bool { return earlier.Source == l.Source && earlier.Message == l.Message })
	if len(held.Lines) < room(maxLinesOfCompile, l) {
		held.Lines = append(held.Lines, l)
	} else {
		held.Omitted++
	}
}

func (t *Tracker) fail(name string, l line) (done []*run.Compile) {
	certname := failedNode(l.Log)
	if before := t.Threads[name]; before == nil || before.Failed != certname || l.Time.Sub(before.Last) > echoTime {
		failure := &run.Compile{Certname: certname, At: l.Time, Line: l.ID, Outcome: run.CompileFailed}
		done = t.end(name, max(t.Longest, shortestGuess), failure)
		failure.Logs = append(failure.Logs, t.kept(l).Log)
	}
	if delete(t.Threads, name); !strings.HasPrefix(l.Message, "Server Error: ") { // That is the last time.
		t.Threads[name] = &thread{Failed: certname, Last: l.Time}
	}
	return done
}

// end gives the compile its thread's lines since it began. Earlier ones are of another request.
func (t *Tracker) end(name string, took time.Duration, compile *run.Compile) (done []*run.Compile) {
	if held := t.Threads[name]; held != nil {
		for _, l := range held.Lines {
			if l.Time.Before(compile.At.Add(-took - startSlack)) {
				done = append(done, t.untie(l)...)
			} else {
				compile.Logs, compile.Omitted = append(compile.Logs, l.Log), held.Omitted
			}
		}
		delete(t.Threads, name)
	}
	if compile.Compiler = t.Compiler; compile.Validate() != nil {
		compile.Certname, compile.Outcome = "", run.Untied
	}
	return append(done, compile)
}

// Expire leaves with the compiler the lines that no compile can claim any more. A time long before theirs, such as the zero one, expires them too.
func (t *Tracker) Expire(now time.Time) (done []*run.Compile) {
	for _, name := range slices.Sorted(maps.Keys(t.Threads)) {
		held := t.Threads[name]
		for len(held.Lines) > 0 && now.Sub(held.Lines[0].Time).Abs() > longestCompile {
			done, held.Lines = append(done, t.untie(held.Lines[0])...), held.Lines[1:]
		}
		if len(held.Lines) == 0 && now.Sub(held.Last).Abs() > echoTime {
			t.Omitted += held.Omitted
			delete(t.Threads, name)
		}
	}
	return done
}

func (t *Tracker) untie(l line) []*run.Compile {
	if minute := t.Last.Truncate(time.Minute); !minute.Equal(t.Minute) {
		t.Minute, t.Untied = minute, nil
	}
	sum := crc32.ChecksumIEEE([]byte(l.Message))
	if slices.Contains(t.Untied, sum) {
		return nil
	} else if len(t.Untied) >= room(maxUntiedPerMinute, l) {
		t.Omitted++
		return nil
	}
	untied := &run.Compile{Compiler: t.Compiler, At: l.Time, Line: l.ID, Outcome: run.Untied, Logs: []run.Log{l.Log}, Omitted: t.Omitted}
	t.Untied, t.Omitted = append(t.Untied, sum), 0
	return []*run.Compile{untied}
}
