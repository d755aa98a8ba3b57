package web_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/runtrail/runtrail/internal/testenv"
)

// browser is a tab of a real, headless Chromium. Anything in its console fails the test,
// so start it after its server, which then outlasts it.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	return startBrowser(t, t.Errorf)
}

// newTolerantBrowser is for pages that are meant to be refused things.
func newTolerantBrowser(t *testing.T) browser {
	t.Helper()
	return startBrowser(t, t.Logf)
}

func startBrowser(t *testing.T, complain func(format string, args ...any)) browser {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		ctx, giveUp := context.WithTimeout(context.Background(), 8*time.Minute)
		ctx, quit := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.WSURLReadTimeout(time.Minute),
			chromedp.Flag("allow-pre-commit-input", true), // Or it drops a click that comes ahead of a page's first frame.
		)...)
		tab, _ := chromedp.NewContext(ctx)
		messages := chromedp.Console(tab)
		var listening sync.WaitGroup
		listening.Go(func() {
			for message, err := range messages {
				if err != nil {
					return
				}
				complain("the console of %s says: %s", message.URL, message.Text)
			}
		})
		t.Cleanup(func() {
			_ = chromedp.Cancel(tab)
			quit()
			giveUp()
			listening.Wait()
		})
		// A headless tab has no focus before its first click, and so sends no events of focus.
		if _, err := chromedp.Call(tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}); err != nil {
			t.Fatal(err)
		}
		return browser{t, tab}
	}
	testenv.SkipOutsideCI(t, "Chromium is not installed")
	return browser{}
}

func do[Result any](b browser, action chromedp.Action[Result]) Result {
	b.t.Helper()
	result, err := chromedp.Run(b.tab, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b browser) open(url string) {
	b.t.Helper()
	do(b, chromedp.Navigate(url))
}

// follow clicks the first link or button that matches, and waits for its page.
func (b browser) follow(selector string) {
	b.t.Helper()
	b.present(selector)
	b.leaveBy(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) leaveBy(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.tab, action); err != nil {
		b.t.Fatal(err)
	}
}

// present ends the test at once, where chromedp would wait for the element.
func (b browser) present(selector string) {
	b.t.Helper()
	if !do(b, chromedp.Evaluate[bool]("!!document.querySelector("+strconv.Quote(selector)+")")) {
		b.t.Fatalf("there is no %s in:\n%s", selector, do(b, chromedp.Text(chromedp.CSS("main"))))
	}
}

func (b browser) fill(selector, text string) {
	b.t.Helper()
	do(b, chromedp.SetValue(chromedp.CSS(selector), text))
}

// download clicks a button, and returns what it saves under that name.
func (b browser) download(selector, name string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	if _, err := chromedp.CallBrowser(b.tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir,
	}); err != nil {
		b.t.Fatal(err)
	}
	do(b, chromedp.Click(chromedp.CSS(selector)))
	var content []byte
	testenv.Eventually(b.t, name+" is saved", func() bool {
		content, _ = os.ReadFile(filepath.Join(dir, name))
		return len(content) > 0
	})
	return string(content)
}

// waitFor waits until a JavaScript condition holds.
func (b browser) waitFor(condition string) {
	b.t.Helper()
	testenv.Eventually(b.t, condition, func() bool { return do(b, chromedp.Evaluate[bool](condition)) })
}

// sees checks that the element shows each text.
func (b browser) sees(selector string, texts ...string) {
	b.t.Helper()
	b.present(selector)
	shown := do(b, chromedp.Text(chromedp.CSS(selector)))
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Errorf("%s lacks %q:\n%s", selector, text, shown)
		}
	}
}

// holds checks a JavaScript condition.
func (b browser) holds(condition string) {
	b.t.Helper()
	if !do(b, chromedp.Evaluate[bool](condition)) {
		b.t.Errorf("%s is false", condition)
	}
}
