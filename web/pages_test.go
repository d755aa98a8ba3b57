package web_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestPagesInABrowser(t *testing.T) {
	s, shared := startWithSamples(t), newBrowser(t)
	for _, visit := range []struct {
		name string
		play func(browser, string)
	}{
		{"from the overview to the cause of a churned run", findTheCauseOfChurn},
		{"filtering nodes", filterNodes},
		{"running and downloading a query", useTheConsole},
		{"a report's text stays text", readAwkwardText},
		{"a chart by keyboard", walkAChart},
		{"from an alert to what lies behind it", followAnAlert},
		{"accepting a problem, and undoing that", acceptAProblem},
		{"retiring a node", retireANode},
		{"erasing a node", func(b browser, _ string) { eraseANode(b, s) }},
		{"replaying and discarding what is set aside", func(b browser, _ string) { settleSetAside(b, s) }},
		{"on a phone", useAPhone},
		{"in the viewer's zone", changeZone},
	} {
		t.Run(visit.name, func(t *testing.T) { visit.play(browser{t, shared.tab}, s.URL) })
	}
	t.Run("another site can neither read nor write", func(t *testing.T) { visitAnotherSite(t, s) })
}

func findTheCauseOfChurn(b browser, site string) {
	b.open(site + "/?range=all")
	b.sees(".tiles", "Time lost to churn", "17.1 s", "in 4 runs")
	b.sees(".tiles", "Flapping now", "1 node")
	b.sees("#problems tbody tr", "The server refuses the node request", "plugin churn", "3 nodes")
	b.follow("#problems a.strong")
	b.sees(".problem", "Error 403 on SERVER", "role pay & go on all", "auth.conf")

	b.open(site + "/?range=all")
	b.follow(`.tiles a[href*="plugin_churn"]`)
	b.follow(`a[href="/runs/` + churnedRun + `"]`)
	b.sees("main", "Error 403 on SERVER", "263 plugins removed and downloaded again", "That cost 8.1 s", "environment = r1")
	b.holds(`[...document.querySelectorAll(".timeline b")].map((b) => b.textContent).join() === "warning,purge,switch,download,catalog,apply"`)
	b.sees("#comparison", "production → r1", "node definition", "Unable to fetch my node definition")

	b.holds(`!document.querySelector("#L100").checkVisibility()`)
	do(b, chromedp.Click(chromedp.CSS("#log summary")))
	b.holds(`document.querySelector("#L100").checkVisibility()`)
	b.follow(`#log a[href*="level=warning"]`)
	b.holds(`document.querySelectorAll("#log .line").length === 2`)
}

func acceptAProblem(b browser, site string) {
	b.open(site + "/findings?range=all&reason=node_request_forbidden")
	do(b, chromedp.Click(chromedp.CSS(".accept summary")))
	b.fill(`.accept [name="reason"]`, "<b>known</b>")
	b.fill(`.accept [name="nodes"]`, "older01")
	b.follow(".accept button")
	b.sees(".problem", "Accepted in part", "<b>known</b>", "An administrator accepted it just now, on older01.example.test")
	b.sees("#accepted", "The server refuses the node request", "<b>known</b>")
	b.follow(".problem .undo button")
	b.sees("#accepted", "undone")
	b.holds(`!document.querySelector(".problem").textContent.includes("Accepted")`)
}

func filterNodes(b browser, site string) {
	const names = `[...document.querySelectorAll("#list .first")].map((cell) => cell.textContent.split(".")[0]).join()`
	b.open(site + "/nodes")
	b.sees("#list h2", "18 nodes")
	b.fill(`[name="finding"]`, "plugin_churn")
	b.follow(".filters button")
	b.holds(names + ` === "spin01,app02,older01,quiet01"`)
	b.holds(`location.search === "?finding=plugin_churn"`)

	b.leaveBy(chromedp.SendKeys(chromedp.CSS(`[name="label"]`), "role=PAY*"+kb.Enter))
	b.holds(names + ` === "app02,older01"`)
	b.follow(`th a[href*="sort=certname"]`)
	b.follow(`th a[href*="sort=certname"]`)
	b.holds(names + ` === "older01,app02"`)
}

func useTheConsole(b browser, site string) {
	b.open(site + "/sql")
	b.sees("#schema", "run_logs", "findings(since, until)")
	b.follow("#examples a")
	b.sees("#result", churnedNode, "plugin_churn")

	b.fill("textarea", "SELECT nonsense FROM runs")
	b.follow("button.primary")
	b.sees("#query .error", "nonsense")

	b.fill("textarea", "SELECT message\nFROM run_logs WHERE message LIKE '=%' -- a formula")
	do(b, chromedp.Focus(chromedp.CSS("textarea")))
	b.leaveBy(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.sees("#result", "1 row", `=HYPERLINK("http://example.test/","open")`)
	if got, want := b.download(`[value="csv"]`, "runtrail.csv"), "message\n"+`"'=HYPERLINK(""http://example.test/"",""open"")"`+"\n"; got != want {
		b.t.Errorf("the CSV is %q, want %q", got, want)
	}
	if got, want := b.download(`[value="json"]`, "runtrail.json"), `"rows":[["=HYPERLINK(\"http://example.test/\",\"open\")"]]`; !strings.Contains(got, want) {
		b.t.Errorf("the JSON is %s, without %s", got, want)
	}
}

func readAwkwardText(b browser, site string) {
	const script = `<script>alert("x")</script><b>bold</b> &amp;`
	harmless := func() { b.holds(`document.querySelector("main script, main img") === null`) }
	b.open(site + "/nodes?search=img")
	b.follow("#list td a")
	b.sees("h1", awkwardName)
	b.follow("#list td a")
	b.sees("#log", script)
	harmless()
	b.follow("#log a.sql")
	b.sees("#result", script)
	harmless()
	b.open(site + "/runs?text=" + url.QueryEscape(script))
	b.sees("#list", "1 run", awkwardName, script)
	harmless()
}

func walkAChart(b browser, site string) {
	b.open(site + "/nodes/" + churnedNode + "?range=all")
	b.sees("#ribbon", "production", "r1", "a detour within the run")
	b.holds(`document.querySelectorAll(".chart:not(.ribbon) [tabindex='0']").length === 1`)

	// In a low window the focus has to scroll the chart into view, and its tip must outlast that.
	do(b, chromedp.EmulateViewport(1000, 300))
	defer do(b, chromedp.EmulateReset())
	do(b, chromedp.Evaluate[bool](`!addEventListener("scroll", () => (window.scrolled = true))`))
	do(b, chromedp.Focus(chromedp.CSS(".chart:not(.ribbon) [tabindex='0']")))
	b.waitFor(`window.scrolled === true`)
	b.sees("#tooltip", "churn: 8.1 s")
	do(b, chromedp.KeyEvent(kb.ArrowLeft))
	b.sees("#tooltip", "Dec 25 16:28")
	b.leaveBy(chromedp.KeyEvent(kb.Enter))
	b.sees("#list", "1 run", "2026-12-25 16:28:38")
}

func retireANode(b browser, site string) {
	b.open(site + nodePath(awkwardName))
	b.follow(".retire button")
	b.sees("main", awkwardName, "retired by hand")
	b.follow(".retire button")
	b.sees("h1 .health", "ok")
}

func eraseANode(b browser, s *testenv.Runtrail) {
	const certname = "old " + awkwardName
	s.Store(b.t, &run.Run{Certname: certname, StartedAt: time.Now().Add(-time.Hour)})
	b.open(s.URL + nodePath(certname))
	b.follow(".erase button")
	b.sees("main", "Erase "+certname+"?", "1 run", "cannot be undone")
	s.Expect(b.t, "SELECT count() FROM nodes WHERE certname LIKE 'old %'", "1")
	b.follow(".erase button")
	b.sees("h1", certname+" is erased")
	s.Expect(b.t, "SELECT count() FROM runs WHERE certname LIKE 'old %'", "0")
}

func settleSetAside(b browser, s *testenv.Runtrail) {
	b.open(s.URL + "/delivery")
	b.sees("#set-aside", "No message is set aside")
	if err := s.Queue(b.t).Send(b.t.Context(), queue.NodeSubject(awkwardName), queue.Batch("not a batch at all")); err != nil {
		b.t.Fatal(err)
	}
	s.WaitUntilDrained(b.t)
	b.open(s.URL + "/delivery")
	for _, action := range []string{"replay", "discard"} {
		b.sees("h1", "Not everything has been stored")
		b.sees("#set-aside", "it is damaged", awkwardName)
		if b.holds(`!document.querySelector('button[value="discard"]').checkVisibility()`); action == "discard" {
			do(b, chromedp.Click(chromedp.CSS("td summary")))
		}
		b.follow(`td button[value="` + action + `"]`)
	}
	b.sees("#set-aside", "No message is set aside")
}

func useAPhone(b browser, site string) {
	do(b, chromedp.EmulateViewport(360, 740))
	defer do(b, chromedp.EmulateReset())
	for _, path := range []string{
		"/?range=all", "/findings?range=all", "/nodes", "/nodes/" + churnedNode, "/runs?text=e", "/runs/" + churnedRun,
		"/change-window?since=2026-12-25", "/sql?q=SELECT+*+FROM+runs", "/alerts", "/delivery", "/deploys?range=all", "/changes?range=all",
	} {
		b.open(site + path)
		b.holds(`document.documentElement.scrollWidth <= 360 // ` + path)
	}
}

func changeZone(b browser, site string) {
	if _, err := chromedp.Call(b.tab, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"}); err != nil {
		b.t.Fatal(err)
	}
	b.open(site + "/runs/" + churnedRun)
	b.sees("h1", "2026-12-25 17:27:43")
	b.follow("#zone")
	b.sees("h1", "2026-12-26 02:27:43")

	b.open(site + "/change-window")
	b.fill(`[name="since"]`, "2026-12-26T02:00")
	b.fill(`[name="until"]`, "2026-12-26T02:27:50")
	b.fill(`[name="nodes"]`, "app*, nobody")
	b.follow(".filters button")
	b.sees("main", "no run of nobody")
	b.sees("#list tbody", churnedNode, "late only for churn")
	b.holds(`location.search.includes("since=2026-12-25T17:00:00Z")`)
}

func nodePath(certname string) string { return "/nodes/" + url.PathEscape(certname) }

func TestAnEmptyOverviewSaysHowToSendRunsAndThenShowsThem(t *testing.T) {
	s, b := testenv.Start(t), newBrowser(t)
	for path, want := range map[string]string{
		"/findings": "No active problem", "/nodes": "No node has reported yet", "/runs": "No run", "/change-window": "No node",
	} {
		b.open(s.URL + path)
		b.sees("main", want)
	}
	b.open(s.URL)
	b.sees("main", "No runs yet", s.URL+"/reports", "runtrail-shipper --nats "+s.NATSURL)
	// Neither selected text nor the page's frame may keep what is no longer so.
	do(b, chromedp.Evaluate[bool](`!getSelection().selectAllChildren(document.querySelector("h1"))`))
	do(b, chromedp.Evaluate[bool](`!document.querySelector('nav [href="/alerts"]').append(" 1")`))

	report := samples.Report(t, "changed.yaml")
	report.StartedAt = time.Now()
	s.Publish(t, report)
	b.waitFor(`document.querySelector("h1").textContent === "Nothing is wrong"`)
	b.holds(`document.querySelector('nav [href="/alerts"]').textContent === "Alerts"`)
}

func TestARunsPageLeadsToTheRunItWasHeldAgainst(t *testing.T) {
	s, b := testenv.Start(t), newBrowser(t)
	before, after := samples.Report(t, "changed.yaml"), samples.Report(t, "changed.yaml")
	before.StartedAt, before.ResourceCounts["total"] = before.StartedAt.Add(-time.Hour), 300
	s.Store(t, before, after)

	b.open(s.URL + "/runs/" + after.ID().String())
	b.sees("main", "The catalog shrank", "11 resources, down from 300", "compare the node's classes")
	b.follow(`.finding a[href="/runs/` + before.ID().String() + `"]`)
	b.sees(".facts", "300")
}
