package redact_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func asJSON(r *run.Run) string {
	text, _ := json.Marshal(r)
	return string(text)
}

func TestARealReportLosesItsSecretsAndNothingElse(t *testing.T) {
	r, secret := testenv.LeakingRun(t), regexp.MustCompile(`.{0,40}leak\d\dx.{0,10}`)
	before := diagnose.Run(r)
	if !secret.MatchString(asJSON(r)) {
		t.Fatal("the sample has no secret")
	}
	redact.Rules{}.Run(r)
	once := asJSON(r)
	if left := secret.FindAllString(once, -1); left != nil {
		t.Errorf("left %s", strings.Join(left, "\n"))
	}
	for _, want := range []string{
		"value changed [redacted] to [redacted]", "value changed 5432 to 5433", "--user=app --password=[redacted]' returned 1",
		"https://deploy:[redacted]@127.0.0.1:1/app.git", "bad line:", "Connection refused", `"message":"done"`,
	} {
		if !strings.Contains(once, want) {
			t.Errorf("it lacks %s", want)
		}
	}
	if after := diagnose.Run(r); after.Cause != before.Cause || len(after.Errors) != len(before.Errors) || len(after.Events) != len(before.Events) {
		t.Errorf("its diagnosis has changed:\n%s", cmp.Diff(before.Summary, after.Summary))
	}
	if (redact.Rules{}).Run(r); asJSON(r) != once {
		t.Error("a second pass changes it")
	}
}

func TestTheValuesOfASecretSettingAreRedacted(t *testing.T) {
	for _, c := range []struct {
		resource, property, message string
		isSecret                    bool
	}{
		{"Ini_setting[password]", "value", "value changed «old» to «new one» (corrective)", true},
		{"Ini_setting[[db] password in /etc/app.ini]", "value", "value changed '«old»' to '«new one»'", true},
		{"Ini_setting[the API key]", "value", "current_value '«old»', should be '«new one»' (noop)", true},
		{"Keystone_config[DEFAULT/admin_token]", "value", "defined 'value' as '«new one»'", true},
		{"Shellvar[DB_PASS for the app]", "value", "value changed «['old']» to «['new one']»", true},
		{"Mysql_user[app@%]", "password_hash", "change from '«old»' to '«new one»' failed: no access", true},
		{"Ini_setting[password]", "ensure", "ensure changed 'old' to 'new one'", false},
		{"Ini_setting[/etc/token/secret.ini port]", "value", "value changed old to new one", false},
		{"Ini_setting[password min length]", "value", "value changed old to new one", false},
		{"Sshd_config[PasswordAuthentication]", "value", "value changed 'old' to 'new one'", false},
		{"File[/etc/app/password]", "owner", "owner changed 'old' to 'new one'", false},
	} {
		event := func(message, before, after string) run.ResourceEvent {
			return run.ResourceEvent{Resource: c.resource, Property: c.property, Message: message, Previous: before, Desired: after}
		}
		message, hidden := marked.ReplaceAllString(c.message, "$1"), marked.ReplaceAllLiteralString(c.message, "[redacted]")
		r := &run.Run{
			Logs:           []run.Log{{Source: "/Stage[main]/App/" + c.resource + "/" + c.property, Message: message}},
			ResourceEvents: []run.ResourceEvent{event(message, "old", "new one")},
		}
		want := r.ResourceEvents[0]
		if c.isSecret {
			want = event(hidden, "[redacted]", "[redacted]")
		}
		if got := messages(redact.Rules{}, r); got[0] != hidden || !reflect.DeepEqual(r.ResourceEvents[0], want) {
			t.Errorf("%s: got %q and %+v", c.resource, got[0], r.ResourceEvents[0])
		}
	}
}

func TestASecretIsRedactedWhereItStandsWithoutItsName(t *testing.T) {
	const exec = "/Stage[main]/App/Exec[load]/returns"
	got := messages(redact.Rules{}, &run.Run{Logs: []run.Log{
		{Source: "Puppet", Level: "info", Message: "Using environment 'release2026'"},
		{Source: exec, Message: "no access with hunter2 or release2026, as postgres"},
		{Source: "Puppet", Level: "err", Message: "'load --password=hunter2 --token=release2026 --secret=postgres' returned 1"},
		{Source: "Puppet", Level: "err", Message: "Could not set 'swordfish' on value: no room"},
		{Source: "/Stage[main]/App/Ini_setting[password]/value", Level: "err", Message: "change from 'absent' to 'swordfish' failed: Could not set 'swordfish' on value: no room"},
	}})
	want := []string{
		"Using environment 'release2026'",
		"no access with [redacted] or [redacted], as postgres",
		"'load --password=[redacted] --token=[redacted] --secret=[redacted]' returned 1",
		"Could not set '[redacted]' on value: no room",
		"change from 'absent' to '[redacted]' failed: Could not set '[redacted]' on value: no room",
	}
	if !slices.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
}

func TestWhatStandsOnOtherLinesOrUnderANeutralTitle(t *testing.T) {
	const exec, setting = "/Stage[main]/App/Exec[show]/returns", "/Stage[main]/App/Ini_setting[grafana db]/value"
	var logs []run.Log
	for _, line := range []string{"db_password: |", "  two words", "  and more", "port: 5432", "token=app-db-v2", "no app-db-v2"} {
		logs = append(logs, run.Log{Source: exec, Message: line})
	}
	r := &run.Run{Logs: append(logs,
		run.Log{Source: setting, Message: "value changed utf8mb4 to aB3dE6gH9j"}, run.Log{Source: setting, Message: "value changed -Xmx1024m to TLSv1.3"},
		run.Log{Source: "/Stage[main]/App/File[/srv/app-db-v2]/ensure", Message: "created"})}
	want := []string{
		"db_password: |", "[redacted]", "port: 5432", "token=[redacted]", "no [redacted]", "value changed utf8mb4 to [redacted]", "value changed -Xmx1024m to TLSv1.3", "created",
	}
	if got := messages(redact.Rules{}, r); !slices.Equal(got, want) || !strings.Contains(asJSON(r), "File[/srv/app-db-v2]") {
		t.Errorf("got %q, in %s", got, asJSON(r))
	}
}

func TestOrdinaryReportsPassUnchanged(t *testing.T) {
	for _, name := range samples.Names(t, "reports/*") {
		r := samples.Report(t, strings.TrimPrefix(name, "reports/"))
		before := asJSON(r)
		if (redact.Rules{KeepDiffs: true}).Run(r); asJSON(r) != before {
			t.Errorf("%s: %s", name, cmp.Diff(before, asJSON(r)))
		}
	}
}

func FuzzText(f *testing.F) {
	for line := range strings.SplitSeq(leaks+harmless, "\n") {
		f.Add(marked.ReplaceAllString(line, "$1"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := (redact.Rules{}).Text(text); got != text && !strings.Contains(got, "[redacted]") && !strings.Contains(got, "[diff dropped]") {
			t.Errorf("%q became %q without a mark", text, got)
		}
	})
}

// BenchmarkRepetition has the texts that would be slowest if a value were read again for each name within it.
func BenchmarkRepetition(b *testing.B) {
	for _, part := range []string{"password=$(", "/token:", "mysql ", "curl -u ", "://a:", "echo a | kinit ", "Ini_setting[a]: ", "1a\n", "-----BEGIN PRIVATE KEY-----a", "bindpw a ", `["a", "--token", "b"]`, `password=a\ `} {
		text := strings.Repeat(part, 1<<18/len(part))
		b.Run(part, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				redact.Rules{}.Text(text)
			}
		})
	}
}

func BenchmarkRun(b *testing.B) {
	for name, r := range map[string]*run.Run{"changed": samples.Report(b, "changed.yaml"), "leaking": testenv.LeakingRun(b)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(asJSON(r))))
			for b.Loop() {
				redact.Rules{}.Run(r)
			}
		})
	}
}
