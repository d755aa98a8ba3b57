package query_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

// Each case has an environment of its own, and a story for each of its nodes,
// which run five minutes apart. want has the stale runs as in [stories].
func TestStaleCode(t *testing.T) {
	cases := map[string]struct{ nodes, want []string }{
		"deploy":        {[]string{"A A B B B", "A+second A+second B+second B+second"}, nil},
		"slow-deploy":   {[]string{"A B B B", "A+second A+second B+second B+second"}, nil},
		"one-stuck":     {[]string{"A B B B", "A+second A+second A+second A+second"}, []string{"", "stale_code[3,4]"}},
		"flushed":       {[]string{"A B B B B B", "A+second A+second A+second B+second B+second"}, []string{"", "stale_code[3]"}},
		"stuck-for-2":   {[]string{"A B C C", "A+second A+second A+second A+second"}, []string{"", "stale_code[3,4]"}},
		"load-balance":  {[]string{"A B A+second B A+second B", "A+second A+second B A+second B B"}, []string{"stale_code[3,5]", "stale_code[4]"}},
		"mixed-pool":    {[]string{"A B B B B", "A A A A B"}, []string{"", "stale_code[3,4]"}},
		"rollback":      {[]string{"A B B A A", "A+second B+second B+second A+second A+second"}, nil},
		"just-rolled":   {[]string{"A B B A", "A B B"}, nil},
		"rolled-twice":  {[]string{"A B B A A B B", "A B B A A B B"}, nil},
		"roll-forward":  {[]string{"A B B A A C C", "A B B A A C C"}, nil},
		"no-order":      {[]string{"B B B B", "A+second A+second A+second A+second"}, nil},
		"long-stuck":    {[]string{"A B 240h B", "A+second A+second 240h A+second"}, []string{"", "stale_code[3]"}},
		"lagging":       {[]string{"A B C C C", "A+second A+second B+second B+second"}, []string{"", "stale_code[4]"}},
		"old-worker":    {[]string{"A B A A B A B", "A B A B A B A"}, []string{"stale_code[3,4,6]", "stale_code[3,5,7]"}},
		"mixed-always":  {[]string{"B B B B B", "A A A A A"}, nil},
		"quick-undo":    {[]string{"A B B A C C", "A B B B C C"}, nil},
		"redeployed":    {[]string{"A B B A B B", "A B B B B B"}, nil},
		"slow-rollback": {[]string{"A B B A A A", "A B B B A A", "A B B A A A"}, nil},
		"stuck-on-new":  {[]string{"A B B A A A", "A+second B+second B+second B+second B+second"}, []string{"", "stale_code[5]"}},
		"cached":        {[]string{"A B B B", "A frozen frozen frozen"}, nil},
	}
	server := testenv.Start(t)
	var runs []*run.Run
	for name, c := range cases {
		for i, story := range c.nodes {
			for _, r := range play(fmt.Sprint(name, i), fmt.Sprintf("%dm %s", 5*i, story)) {
				r.Environment, r.ConfigurationVersion = name, strings.Replace(r.ConfigurationVersion, "production", name, 1)
				runs = append(runs, r)
			}
		}
	}
	server.Store(t, runs...)

	found := verdicts(t, server)
	for name, c := range cases {
		for i, story := range c.nodes {
			if want := append(c.want, "", "", "")[i]; found[fmt.Sprint(name, i)] != want {
				t.Errorf("%s (%s): found %q, want %q", name, story, found[fmt.Sprint(name, i)], want)
			}
		}
	}
	server.Expect(t, "SELECT detail FROM findings("+always+") WHERE kind = 'stale_code' AND certname = 'one-stuck1'",
		"compiler02.example.com served commit aaaaaa1 of one-stuck, which bbbbbb2 displaced at 2026-03-02 22:30:00 UTC")
	server.Expect(t, "SELECT certname FROM stale_code_runs(since = '2026-03-12 00:00:00', until = '2026-03-14 00:00:00')", "long-stuck1")
}

// part is so many nodes with the same labels and story.
type part struct {
	nodes               int
	system, site, story string
}

func TestCohortFailure(t *testing.T) {
	var (
		records []queue.Record
		wants   []string
	)
	finds := func(want string, fleet ...part) {
		wants = append(wants, want)
		weeks := len(wants) // Each fleet has a week to itself.
		for i, p := range fleet {
			for n := range p.nodes {
				certname := fmt.Sprintf("w%d-%d-%d", weeks, i, n)
				name, release, _ := strings.Cut(p.system, " ")
				records = append(records, queue.RunRecords(play(certname, fmt.Sprintf("%dh %s", 168*weeks, p.story)))...)
				records = append(records, queue.Record{Labels: &run.Labels{Certname: certname, CollectedAt: epoch, Values: map[string]string{
					"os.name": name, "os.release.major": release, "site": p.site,
				}}})
			}
		}
	}
	const broken, failed = ": Syntax error at '}'", ": Package[ntp]: change from 'absent' to 'present' failed: the command returned <n>"

	finds("3 os.name = OpenBSD on 3 of 3 failing nodes and 0 of 5 healthy ones"+broken,
		part{2, "OpenBSD 7", "ams", "ok broken ok broken"}, part{1, "OpenBSD 7", "fra", "ok ok ok ok ok broken"}, part{5, "Debian 7", "ams", "ok ok"})
	finds("4 os.release.major = Debian 11 on 4 of 4 failing nodes and 0 of 6 healthy ones"+failed,
		part{4, "Debian 11", "ams", "package"}, part{4, "Debian 12", "ams", "ok"}, part{2, "Fedora 11", "ams", "ok"})
	finds("4 site = fra on 4 of 5 failing nodes and 1 of 20 healthy ones"+broken,
		part{4, "Debian 12", "fra", "broken"}, part{1, "Debian 12", "fra", "ok"}, part{1, "Debian 12", "ams", "broken"}, part{19, "Debian 12", "ams", "ok"})

	finds("6 os.name = OpenBSD or Solaris on 6 of 6 failing nodes and 0 of 8 healthy ones"+broken,
		part{3, "OpenBSD 7", "ams", "broken"}, part{3, "Solaris 11", "ams", "broken"}, part{4, "Debian 12", "ams", "ok"}, part{4, "Rocky 9", "ams", "ok"})

	// Only one group happened to run during a short outage.
	finds("", part{4, "OpenBSD 7", "ams", "ok broken ok"}, part{6, "Debian 12", "ams", "15m ok ok ok"})
	finds("", part{3, "OpenBSD 7", "ams", "ok preview+broken"}, part{5, "Debian 12", "ams", "ok ok"})
	finds("", part{3, "OpenBSD 7", "ams", "broken"}, part{5, "Debian 12", "fra", "broken"})
	finds("", part{9, "Debian 12", "ams", "broken"}, part{1, "OpenBSD 7", "ams", "broken"}, part{1, "OpenBSD 7", "ams", "ok"})
	finds("", part{1, "OpenBSD 7", "ams", "broken broken+noop"}, part{5, "Debian 12", "ams", "ok"})
	finds("", part{2, "Debian 12", "ams", "broken"}, part{10, "Debian 12", "ams", "ok"}, part{12, "Rocky 9", "ams", "ok"})
	finds("", part{1, "OpenBSD 7", "ams", "broken"}, part{1, "OpenBSD 7", "ams", "package"}, part{5, "Debian 12", "ams", "ok"})

	server := testenv.Start(t)
	server.StoreRecords(t, records...)
	for i, want := range wants {
		got := server.Rows(t, fmt.Sprintf(
			"SELECT count(DISTINCT certname), any(detail) FROM run_problems WHERE kind = 'cohort_failure' AND certname LIKE 'w%d-%%' HAVING count() > 0", i+1))
		if strings.Join(got, "") != want {
			t.Errorf("fleet %d: found %q, want %q", i+1, got, want)
		}
	}
}

func TestLabelsFollowTheNewestFacts(t *testing.T) {
	server := testenv.Start(t)
	labels := func(later time.Duration, values map[string]string) queue.Record {
		return queue.Record{Labels: &run.Labels{Certname: "a", CollectedAt: epoch.Add(later), Values: values}}
	}
	server.Store(t, play("a", "ok")...)
	server.StoreRecords(t, labels(2*time.Hour, map[string]string{"os.name": "Rocky", "role": ""}))
	server.StoreRecords(t, labels(time.Hour, map[string]string{"os.name": "CentOS", "role": "db", "site": "ams"}))
	server.Expect(t, "SELECT labels FROM nodes", `{"os.name":"Rocky","site":"ams"}`)
}
