package diagnose_test

import (
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

func TestAnErrorLosesOnlyItsVariableParts(t *testing.T) {
	becomes := func(message, want string) {
		t.Helper()
		r := &run.Run{Certname: "db.example.test", Logs: []run.Log{said("err", "Could not retrieve catalog from remote server: "+message)}}
		if got := diagnose.Run(r).Errors; len(got) != 1 || got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	becomes("Error 500 on SERVER: Server Error: Evaluation Error: Error while evaluating a Function Call, Could not find template 'ntp/FreeBSD.erb' "+
		"(file: /etc/puppetlabs/code/environments/qa/modules/ntp/manifests/init.pp, line: 3, column: 9) on node db.example.test",
		"Could not find template 'ntp/FreeBSD.erb' (file: modules/ntp/manifests/init.pp)")
	becomes("Error 500 on SERVER: Server Error: Failed when searching for node db.example.test: Failed to find db.example.test via exec",
		"Failed to find <node> via exec")
	becomes("no key for db or db.example.test in mongodb", "no key for <node> or <node> in mongodb")
	becomes("libssl3 at 10.0.0.12 gave 503 after 130 seconds", "libssl3 at <n> gave 503 after <n> seconds")
}
