package diagnose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

// synced returns a run with a plugin line each second. A step is "-path" for a
// removal, "+path" for a new file, "+path/" for a new folder, or "path:old:new".
func synced(steps string) *run.Run {
	r := &run.Run{}
	for i, step := range strings.Fields(steps) {
		path, property, message := strings.Trim(step, "+-/"), "ensure", "defined content as '{md5}0'"
		switch parts := strings.Split(step, ":"); {
		case len(parts) == 3:
			path, property, message = parts[0], "content", fmt.Sprintf("content changed '{md5}%s' to '{md5}%s'", parts[1], parts[2])
		case step[0] == '-':
			message = "removed"
		case strings.HasSuffix(step, "/"):
			message = "created"
		}
		r.Logs = append(r.Logs, run.Log{
			Time: time.Unix(int64(1e9+i), 0), Source: "/File[" + path + "]/" + property, Message: message, Tags: []string{"plugin"},
		})
	}
	return r
}

func TestChurnWithinARun(t *testing.T) {
	churns := func(steps string, files uint32, seconds float64) {
		t.Helper()
		if d := diagnose.Run(synced(steps)); d.PluginsRestored != files || *d.ChurnSeconds != seconds {
			t.Errorf("%d files in %v s, want %d in %v s", d.PluginsRestored, *d.ChurnSeconds, files, seconds)
		}
	}
	churns("+a/ +a/1 +a/2", 0, 0)
	churns("-old a:1:2 +new", 0, 0)
	churns("+a -a", 0, 0)
	churns("-a +ab", 0, 0)
	churns("a:1:2 a:2:3", 0, 0)

	churns("-a +a", 1, 1)
	churns("-a +a/ +a/1 +a/b/ +a/b/2", 2, 4)
	churns("a:1:2 a:2:1", 1, 1)
	churns("-gone -a +a +new", 1, 1)
	churns("-a +a -a +a", 1, 3)
}

func TestChurnWithoutTimesHasNoDuration(t *testing.T) {
	r := synced("-a +a")
	r.Logs[0].Time, r.Logs[1].Time = time.Time{}, time.Time{}
	if d := diagnose.Run(r); d.PluginsRestored != 1 || d.ChurnSeconds != nil {
		t.Errorf("%d files in %v s", d.PluginsRestored, d.ChurnSeconds)
	}
}

func TestDriftIsWhatARunLeftDifferent(t *testing.T) {
	leaves := func(steps, want string) {
		t.Helper()
		var got []string
		for _, drift := range diagnose.Run(synced(steps)).Drift {
			if drift.Lost {
				got = append(got, "-"+drift.Key)
			} else {
				got = append(got, fmt.Sprintf("+%s*%d", drift.Key, drift.Files))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	leaves("-a +a/ +a/1", "")
	leaves("+a -a", "")
	leaves("a:1:2 a:2:1", "")
	leaves("-a +b/ +b/1 +b/c/ +b/c/2", "-a +b*2")
	leaves("-a +a -a", "-a")
	leaves("a:1:2 a:2:3", "-a{md5}1 +a{md5}3*1")
}
