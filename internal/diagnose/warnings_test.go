package diagnose_test

import (
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

// warningFrom takes a node, a source and a message, with | between them.
func warningFrom(line string) diagnose.Warning {
	parts := strings.Split(line, "|")
	return diagnose.WarningsOfRun(&run.Run{Certname: parts[0], Logs: []run.Log{{Level: "warning", Source: parts[1], Message: parts[2]}}})[0]
}

func TestWhichLinesAreOneWarning(t *testing.T) {
	const code = "/etc/puppetlabs/code/environments/"
	seen := map[uint64]string{}
	for _, group := range [][]string{
		{"web1.example.com|Scope(Class[A])|web1.example.com still uses the old mirror", "db.example.com|Scope(Class[A])|db still uses the old mirror"},
		{"a|Scope(Class[B])|a still uses the old mirror"},
		{"a|Scope(Class[A])|disk at 91% on /srv", "a|Scope(Class[A])|disk at 99% on /var"},
		{"a|Scope(Class[A])|apples ripen"},
		{"a|Scope(Class[A])|apples rot"},
		{"a|Scope(Users::Account[ann])|user ann lacks sudo", "a|Scope(Users::Account[bob])|user bob lacks sudo"},
		{"a|Scope(Class[A])|the key for ann could not be found", "a|Scope(Class[A])|the key for bob could not be found"},
		{"a|Puppet|Unknown variable: 'x'. (file: " + code + "production/a.pp, line: 3, column: 1)", "a|Puppet|Unknown variable: 'x'. (file: " + code + "qa/a.pp, line: 9, column: 2)"},
		{"a|Puppet|Unknown variable: 'y'. (file: " + code + "production/a.pp, line: 3, column: 1)"},
		{"a|Puppet|Undefined variable '::zone'; \n   (file & line not available)", "a|Puppet|Interpolation failed with 'zone', but compilation continuing; "},
		{"a|Puppet|Undefined variable '::site'; "},
	} {
		id := warningFrom(group[0]).ID
		if other, taken := seen[id]; taken {
			t.Errorf("%q is one with %q", group[0], other)
		}
		if seen[id] = group[0]; warningFrom(group[len(group)-1]).ID != id {
			t.Errorf("%q are two", group)
		}
	}
}

func TestWhatAWarningSays(t *testing.T) {
	for line, want := range map[string]diagnose.Warning{
		"a|Puppet|Undefined variable 'b::x'; class b could not be found":       {Message: "Undefined variable 'b::x'; class b could not be found", Kind: "deprecation", Reason: "unset_variable_read"},
		"a|Puppet|b is going away at [\"/b.pp\", 2]:\n   (location: /d.rb:35)": {Message: "b is going away", Manifest: "/b.pp:2", Kind: "deprecation", Once: true},
		"a|Puppet|Unknown variable: 'x'. (file: /a.pp, line: 3, column: 1)":    {Message: "Unknown variable: 'x'.", Manifest: "/a.pp:3", Kind: "deprecation", Reason: "unset_variable_read"},
		"a.example.com|Scope(Class[Ntp::Config])|$servers is deprecated on a":  {Message: "$servers is deprecated on <node>", Manifest: "Class[Ntp::Config]", Kind: "deprecation"},
		"a|Puppet|This function is deprecated, please use stdlib::merge instead. at [\"/m/init.pp\", 4]:[\"/site.pp\", 1]\n   (location: /m/deprecation.rb:35:in `deprecation')": {
			Message: "This function is deprecated, please use stdlib::merge instead.", Manifest: "/m/init.pp:4", Kind: "deprecation", Reason: "stdlib_function_renamed", Once: true,
		},
	} {
		got := warningFrom(line)
		if want.ID, want.LogLine = got.ID, 1; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
