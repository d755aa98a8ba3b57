package web_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/samples"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestFromTheOverviewToTheRun(t *testing.T) {
	b, s := newBrowser(t), testenv.Start(t)
	b.open(s.URL)
	b.sees("main", "No runs yet", s.URL+"/reports")

	s.Store(t, samples.Report(t, "churn.yaml.gz"), samples.Report(t, "changed.yaml"),
		samples.Report(t, "never-stabilizes.yaml.gz"), samples.Report(t, "first-sync.yaml.gz"))
	b.open(s.URL + "/?range=all")
	b.sees(".tiles", "25%", "1 fell back, 1 with an impact", "in 2 runs")
	b.sees("#flapping", "spin01.example.test", "blue → green → blue")
	b.holds(`document.querySelector("svg rect.harmful").getBoundingClientRect().height > 10`)

	b.follow(`#plugin_churn a[href^="/nodes/app02"]`)
	b.sees("main", "app02.example.test", "plugin churn", "8.1 s")
	b.follow("#runs td a")
	b.sees("main", "Error 403 on SERVER", "production → r1", "263 plugins removed and downloaded again", "That cost 8.1 s", "environment = r1")

	b.holds(`!document.querySelector("#L100").checkVisibility()`)
	do(b, chromedp.Click(chromedp.CSS("details summary")))
	b.holds(`document.querySelector("#L100").checkVisibility()`)
}

func TestAReportsTextStaysText(t *testing.T) {
	b, s := newBrowser(t), testenv.Start(t)
	report := samples.Report(t, "awkward-text.yaml.gz")
	report.Certname = `<img src=x>/'?#%2F\$1`
	s.Store(t, report)

	b.open(s.URL + "/nodes")
	b.follow("td a")
	b.follow("#runs td a")
	b.sees("main", report.Certname, `<script>alert("x")</script><b>bold</b> &amp;`)
	b.holds(`document.querySelector("main script, main img") === null`)
}

func TestListsPageThroughEverything(t *testing.T) {
	b, s := newBrowser(t), testenv.Start(t)
	start := time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	var runs []*run.Run
	for i := range 51 {
		runs = append(runs,
			&run.Run{Certname: fmt.Sprintf("node%02d", i), StartedAt: start},
			&run.Run{Certname: "node00", StartedAt: start.Add(time.Duration(i) * time.Minute)})
	}
	s.Store(t, runs...)

	b.open(s.URL + "/nodes")
	b.follow(".more a")
	b.sees("tbody", "node50")
	b.open(s.URL + "/nodes/node00")
	b.follow("#runs .more a")
	b.sees("#runs tbody", "2026-01-02 03:00:00")
	b.holds(`document.querySelectorAll("#runs tbody tr").length === 1`)
}

func TestAWrongAddressSaysWhy(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, samples.Report(t, "changed.yaml"))
	answers := func(path string, status int, want string) {
		t.Helper()
		response, err := http.Get(s.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if page, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(page), want) {
			t.Errorf("%s answered %s:\n%s", path, response.Status, page)
		}
	}
	answers("/nodes/nobody", http.StatusNotFound, "No runs of nobody")
	answers("/runs/x", http.StatusNotFound, "not a run id")
	answers("/runs/20260102T030405Z-00000000-a", http.StatusNotFound, "is not stored")
	answers("/?range=1y", http.StatusBadRequest, "is not one of")
	answers("/readyz", http.StatusOK, "ok")
}

func TestARunsPageLeadsToTheRunItWasHeldAgainst(t *testing.T) {
	b, s := newBrowser(t), testenv.Start(t)
	before, after := samples.Report(t, "changed.yaml"), samples.Report(t, "changed.yaml")
	before.StartedAt, before.ResourceCounts["total"] = before.StartedAt.Add(-time.Hour), 300
	s.Store(t, before, after)

	b.open(s.URL + "/runs/" + after.ID().String())
	b.sees("main", "The catalog shrank", "11 resources, down from 300", "compare the node's classes")
	b.follow(`a[href="/runs/` + before.ID().String() + `"]`)
	b.sees("main", "300")
}
