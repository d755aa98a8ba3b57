package alert_test

import (
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

func TestAnExpiringCAFiresWhateverTheRulesSay(t *testing.T) {
	t.Parallel()
	w := watch(t, "rules: [{name: Other, signal: failure_rate, above: 50%}]")
	tell := func(host string, days int) {
		now := time.Now()
		w.StoreRecords(t, queue.Record{Certificates: &run.Certificates{Certname: host, ReadAt: now, All: []run.Certificate{
			{Kind: run.CACertificate, Subject: "Puppet CA", ValidFrom: now.AddDate(-5, 0, 0), WrittenAt: now, ExpiresAt: now.AddDate(0, 0, days)},
		}}})
	}
	tell("compiler01", 20)
	fired, _ := w.hook.heard(t, "CAExpiring", "firing")
	if summary := fired.CommonAnnotations["summary"]; fired.CommonLabels["severity"] != "warning" || !strings.Contains(summary, `"Puppet CA" expires on`) || !strings.Contains(summary, "compiler01") {
		t.Errorf("it said %+v", fired)
	}
	tell("ca01", 2000)
	w.hook.heard(t, "CAExpiring", "resolved")
}
