package serverlog_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/input/serverlog"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func newTracker() *serverlog.Tracker {
	return &serverlog.Tracker{Zone: time.UTC, Redact: slices.Clone[[]run.Log]}
}

func track(text string) (all []*run.Compile) {
	tracker := newTracker()
	for _, e := range serverlog.Parse([]byte(text)) {
		all = append(all, tracker.Take(e)...)
	}
	return append(all, tracker.Expire(time.Time{})...)
}

// told has each compile's node, its outcome and the first word of each line.
func told(all []*run.Compile) (lines []string) {
	for _, c := range all {
		words := []string{strings.TrimSuffix(c.Certname, ".example.test"), c.Outcome}
		for _, line := range c.Logs {
			words = append(words, strings.Fields(line.Message)[0])
		}
		lines = append(lines, strings.TrimSpace(strings.Join(words, " ")))
	}
	return lines
}

func TestARealLogsWarningsLandOnTheirNodes(t *testing.T) {
	all := track(string(samples.Text(t, "server-logs/puppet8.log.gz")))
	const old = "/etc/puppetlabs/puppet/hiera.yaml:"
	want := []string{
		"web1 compiled top " + old + " profile: two an The The",
		"lack1 compiled top Interpolation profile: two an",
		"lack2 compiled top " + old + " Interpolation profile: two an The The",
		"web2 compiled top profile: two an",
		"broken1 failed top before Evaluation",
		"noclass1 failed top Evaluation",
		"moved1 compiled",
		"web1 failed Could",
	}
	if diff := cmp.Diff(want, told(slices.DeleteFunc(all, func(c *run.Compile) bool { return c.Certname == "" }))); diff != "" {
		t.Error(diff)
	}
	for _, version := range []string{"7", "8"} {
		named, restarts := 0, 0
		for _, c := range track(string(samples.Text(t, "server-logs/puppet"+version+".log.gz"))) {
			if c.Outcome == run.Restarted {
				restarts++
			}
			for _, line := range c.Logs {
				if node, isOwn := strings.CutPrefix(line.Message, "profile: "); isOwn && strings.HasPrefix(node, c.Certname+" ") {
					named++
				}
			}
		}
		if named != 4 || restarts != 2 {
			t.Errorf("Puppet %s: %d warnings are with the node that they name, and there are %d restarts", version, named, restarts)
		}
	}
}

// logOf takes lines of a second, a level, a thread and a message.
func logOf(lines ...string) string {
	var log strings.Builder
	for _, line := range lines {
		parts := strings.SplitN(line, " ", 4)
		after, _ := time.ParseDuration(parts[0] + "s")
		fmt.Fprintf(&log, "%s %-5s [%s] [puppetserver] %s\n",
			time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC).Add(after).Format("2006-01-02T15:04:05.000Z07:00"), parts[1], parts[2], parts[3])
	}
	return log.String()
}

func TestALineStaysWithTheCompilerWhereItsNodeIsNotCertain(t *testing.T) {
	const compiled = " Puppet Compiled catalog for a in environment production in 2.00 seconds"
	for name, c := range map[string]struct{ log, want []string }{
		"before the compile began": {[]string{"0 WARN t Puppet early", "9 WARN t Puppet own", "10 INFO t" + compiled}, []string{"untied early", "a compiled own"}},
		"on another thread":        {[]string{"9 WARN u Puppet other", "10 INFO t" + compiled}, []string{"a compiled", "untied other"}},
		"long before a failure":    {[]string{"0 WARN t Puppet early", "60 ERROR t Puppet Boom on node a"}, []string{"untied early", "a failed Boom"}},
		"of another request": {
			[]string{"9 WARN t Puppet Requested environment 'x' did not match server specified environment 'y'", "10 INFO t" + compiled},
			[]string{"untied Requested", "a compiled"},
		},
		"words of the site's own": {
			[]string{"8 ERROR t Scope(Class[A]) Down on node b", "9 INFO t Scope(Class[A]) Compiled catalog for b in 1 seconds", "10 INFO t" + compiled},
			[]string{"a compiled Down"},
		},
		"a static catalog": {[]string{"9 WARN t Puppet own", "10 INFO t Puppet Compiled static catalog for a in environment e in 1.50 seconds"}, []string{"a compiled own"}},
		"a long error":     {[]string{"9 ERROR t Puppet Boom\n" + strings.Repeat("more\n\n", 40) + "end on node a"}, []string{"a failed Boom"}},
		"two failures": {
			[]string{"1 ERROR t Puppet Boom on node a", "1 ERROR t Puppet Server Error: Boom on node a", "3 ERROR t Puppet Boom on node a", "3 ERROR t Puppet Boom on node a"},
			[]string{"a failed Boom", "a failed Boom"},
		},
		"the classifier": {[]string{"1 ERROR t Puppet Server Error: Failed when searching for node a: it is down"}, []string{"a failed Server"}},
	} {
		if diff := cmp.Diff(c.want, told(track(logOf(c.log...)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAFloodCostsLittleAndHidesNothingThatIsLoggedOnce(t *testing.T) {
	var lines []string
	for i := range 5000 {
		lines = append(lines, fmt.Sprintf("1 WARN t Scope(Class[A]) noise %d %s", i, strings.Repeat("x", i)), fmt.Sprintf("1 ERROR u Puppet Server Error: other %d", i))
	}
	all := track(logOf(append(lines, "1 WARN t Puppet Old\n   (location: /a.rb:1)", "1 WARN t Puppet Undefined variable '::zone'; ", "2 INFO t Puppet Compiled catalog for a in environment e in 2.00 seconds")...))
	compile := all[len(all)-1]
	if sent, _ := json.Marshal(all); len(all) != 61 || len(sent) > 30_000 || compile.Omitted != 4950 || !strings.Contains(compile.Logs[len(compile.Logs)-1].Message, "::zone") {
		t.Errorf("%d records of %d bytes, the last with %d lines and %d omitted", len(all), len(sent), len(compile.Logs), compile.Omitted)
	}
}

func TestATrackerGoesOnFromItsJSON(t *testing.T) {
	text := samples.Text(t, "server-logs/puppet7.log.gz")
	var got []*run.Compile
	tracker := newTracker()
	for _, e := range serverlog.Parse(text) {
		saved, err := json.Marshal(tracker.Saved())
		if tracker = newTracker(); err != nil || json.Unmarshal(saved, tracker) != nil {
			t.Fatalf("cannot save %s: %v", saved, err)
		}
		got = append(got, tracker.Take(e)...)
	}
	if diff := cmp.Diff(track(string(text)), append(got, tracker.Expire(time.Time{})...)); diff != "" {
		t.Error(diff)
	}
}

func TestASavedTrackerHasNoSecret(t *testing.T) {
	tracker := &serverlog.Tracker{Zone: time.UTC, Redact: redact.Rules{}.Logs}
	for _, e := range serverlog.Parse([]byte(logOf("1 WARN t Puppet password=Hunter2Hunter2 is weak", "1 WARN t Puppet Hunter2Hunter2 was reused"))) {
		tracker.Take(e)
	}
	if saved, err := json.Marshal(tracker.Saved()); err != nil || strings.Count(string(saved), "[redacted]") != 2 {
		t.Errorf("it is saved as %s: %v", saved, err)
	}
}

func TestALogWithoutThreadsHasAnotherLayout(t *testing.T) {
	text := strings.ReplaceAll(logOf("1 WARN t Puppet own", "2 ERROR t Puppet Boom on node a"), "[t] ", "")
	path := filepath.Join(t.TempDir(), "puppetserver.log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := serverlog.ReadHead(path, time.UTC); !errors.Is(err, serverlog.ErrOtherLayout) || len(track(text)) > 0 {
		t.Errorf("it gives %v and %v", err, told(track(text)))
	}
}

func FuzzAnyLogGivesValidCompiles(f *testing.F) {
	for _, version := range []string{"7", "8"} {
		lines := slices.Collect(strings.Lines(string(samples.Text(f, "server-logs/puppet"+version+".log.gz"))))
		for some := range slices.Chunk(slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "20") }), 8) {
			f.Add(strings.Join(some, ""))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if read, err := serverlog.Scan(strings.NewReader(text), true, func(serverlog.Entry, int64) error { return nil }); err != nil || read != int64(len(text)) {
			t.Errorf("%d of %d bytes were read: %v", read, len(text), err)
		}
		for _, compile := range track(text) {
			if _, err := json.Marshal(compile); err != nil || compile.Validate() != nil {
				t.Errorf("%+v: %v, %v", compile, err, compile.Validate())
			}
		}
	})
}
