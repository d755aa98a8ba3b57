package reload_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runtrail/runtrail/internal/base/reload"
)

func TestAValueFollowsItsFileAndOutlastsAMistake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "number")
		files := reload.From(1, slog.New(slog.DiscardHandler), "the digits", func() (int, error) {
			content, _ := os.ReadFile(path)
			return strconv.Atoi(string(content))
		}, path)
		// Every version of the file has the same size and time.
		expect := func(content string, want int, wantMistake bool) {
			t.Helper()
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.Chtimes(path, time.Time{}, time.Unix(1, 0)); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
			if got, mistake := files.Check(); got != want || (mistake != nil) != wantMistake {
				t.Errorf("after %q it has %d and the mistake %v", content, got, mistake)
			}
		}
		expect("x", 1, true)
		expect("2", 2, false)
		expect("3", 3, false)
		expect("y", 3, true)
		expect("3", 3, false)
	})
}
