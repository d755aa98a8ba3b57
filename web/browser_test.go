package web_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/runtrail/runtrail/internal/testenv"
)

// browser is a tab of a real, headless Chromium.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		ctx, giveUp := context.WithTimeout(context.Background(), 3*time.Minute)
		ctx, quit := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute))...)
		tab, _ := chromedp.NewContext(ctx)
		t.Cleanup(func() {
			_ = chromedp.Cancel(tab)
			quit()
			giveUp()
		})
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

// follow clicks the first link that matches, and waits for its page.
func (b browser) follow(selector string) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.tab, chromedp.Click(chromedp.CSS(selector))); err != nil {
		b.t.Fatal(err)
	}
}

// sees checks that the element shows each text.
func (b browser) sees(selector string, texts ...string) {
	b.t.Helper()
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
