package puppetmsg

import (
	"testing"

	"github.com/runtrail/runtrail/internal/run"
)

func TestMatch(t *testing.T) {
	matches := func(text string, want Message) {
		t.Helper()
		if got := Match(text); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	matches("Unable to fetch my node definition, but the agent run will continue:", Message{Kind: NodeRequestFailed})
	matches("ノード定義を取得できませんが、agent実行を続行します:", Message{Kind: NodeRequestFailed})
	matches("Using configured environment 'blue'", Message{Kind: UsingEnvironment, To: "blue"})
	matches(`Local environment: "a" doesn't match server specified node environment "b", switching agent to "b".`, Message{Kind: NodeSwitch, From: "a", To: "b"})
	matches("Local environment: 'a' doesn't match server specified environment 'b', restarting agent run with environment 'b'", Message{Kind: Restart, From: "a", To: "b"})
	matches("ローカル環境: 'a'がserver指定の環境'b'と一致しないため、環境'b'でagent実行を再開しています。", Message{Kind: Restart, From: "a", To: "b"})
	matches("Environment 'gone' not found on server, skipping initial pluginsync.", Message{Kind: EnvironmentMissing, From: "gone"})
	matches("OpenVox server a:8140 is unavailable: 503 Busy", Message{Kind: ServerUnavailable, Detail: "OpenVox server a:8140 is unavailable: 503 Busy"})
	matches("Could not retrieve catalog from remote server: one\ntwo\n", Message{Kind: CatalogFailed, Detail: "one\ntwo"})
	matches("Using cached catalog", Message{Kind: UsingCachedCatalog})
	matches("Using cached catalog from environment 'r1'", Message{Kind: UsingCachedCatalog, To: "r1"})
	matches("Catalog compiled by compiler01.example.com.", Message{Kind: CompiledBy, Detail: "compiler01.example.com"})
	matches("Finished catalog run in 0.12 seconds", Message{Kind: Applied, Detail: "0.12"})
	matches(`error while resolving custom fact "role": nil`, Message{Kind: FactFailed, Subject: "role", Detail: "nil"})
	matches("Error while resolving custom fact fact='role', resolution='<anonymous>': nil", Message{Kind: FactFailed, Subject: "role", Detail: "nil"})
	matches("Could not retrieve role: undefined method", Message{Kind: FactFailed, Subject: "role", Detail: "undefined method"})
	matches("Could not retrieve plugin: execution expired", Message{Kind: SyncFailed, Detail: "execution expired"})
	matches("It said: Unable to fetch my node definition, but the agent run will continue:", Message{})
}

func TestOnlyPuppetsOwnMessagesCount(t *testing.T) {
	warning := run.Log{Source: "Puppet", Message: "Unable to fetch my node definition, but the agent run will continue:"}
	counts := func(want bool, logs ...run.Log) {
		t.Helper()
		if got := MatchLog(logs, 0).Kind == NodeRequestFailed; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	counts(true, warning)
	counts(false, run.Log{Source: "/Stage[main]/Main/Exec[x]/returns", Message: warning.Message})
	counts(false, warning, run.Log{Source: "/Stage[main]/Main/Notify[x]/message", Message: "defined 'message' as 'x'"})
	counts(true, warning, run.Log{Source: "/Stage[main]/Main/Notify[x]/message", Message: "current_value 'absent', should be 'x' (noop)"})
}

func TestMatchPlugin(t *testing.T) {
	const lib = "/opt/puppetlabs/puppet/cache/lib/a.rb"
	matches := func(line run.Log, want PluginChange) {
		t.Helper()
		if got, ok := MatchPlugin(line); got != want || ok != (want.Path != "") {
			t.Errorf("got %+v and %v, want %+v", got, ok, want)
		}
	}
	matches(run.Log{Source: "/File[" + lib + "]/ensure", Message: "removed"}, PluginChange{Action: PluginRemoved, Path: lib})
	matches(run.Log{Source: "/File[" + lib + "]/ensure", Message: "削除しました。"}, PluginChange{Action: PluginRemoved, Path: lib})
	matches(run.Log{Source: "/File[" + lib + "]/ensure", Message: "defined content as '{md5}01'"}, PluginChange{Action: PluginFileAdded, Path: lib, NewSum: "{md5}01"})
	matches(run.Log{Source: "/File[" + lib + "]/content", Message: "content changed '{md5}01' to '{md5}02'"},
		PluginChange{Action: PluginOverwritten, Path: lib, OldSum: "{md5}01", NewSum: "{md5}02"})
	matches(run.Log{Source: "/File[" + lib + "]/mode", Message: "mode changed '0644' to '0755'"}, PluginChange{Path: lib})
	matches(run.Log{Source: "/File[C:/ProgramData/PuppetLabs/puppet/cache/facts.d]/ensure", Message: "created"},
		PluginChange{Action: PluginDirectoryAdded, Path: "C:/ProgramData/PuppetLabs/puppet/cache/facts.d"})
	matches(run.Log{Source: "/File[/odd/x]/ensure", Message: "removed", Tags: []string{"plugin"}}, PluginChange{Action: PluginRemoved, Path: "/odd/x"})
	matches(run.Log{Source: "/Stage[main]/Main/File[" + lib + "]/ensure", Message: "removed", Tags: []string{"plugin"}}, PluginChange{})
	matches(run.Log{Source: "/File[/etc/motd]/ensure", Message: "removed"}, PluginChange{})
}

func TestCauseOf(t *testing.T) {
	for text, want := range map[string]Cause{
		"Error 403 on SERVER: Forbidden request: /puppet/v3/node/a (method :get)":                    CauseForbidden,
		"SSL_connect returned=1 errno=0 state=error: certificate verify failed":                      CauseCertificate,
		"Failed to open TCP connection to puppet:8140 (getaddrinfo: Name or service not known)":      CauseDNS,
		"Failed to open TCP connection to puppet:8140 (Connection refused)":                          CauseConnection,
		"Request to https://puppet:8140 timed out read operation after 5 seconds":                    CauseTimeout,
		"Error 500 on SERVER: Server Error: Failed to find a via exec: Connection refused":           CauseENC,
		"Failed when searching for node a: Could not find a directory environment named 'gone'":      CauseEnvironment,
		"Error 500 on SERVER: Evaluation Error: Could not find class ::certificate for a on node a":  CauseCompile,
		"Evaluation Error: Function lookup() did not find a value for the name 'role' on node a":     CauseHieraKey,
		"Error 400 on SERVER: Could not find template 'ntp/ntp.conf.erb' at /init.pp:9 on node a":    CauseTemplate,
		"Error 500 on SERVER: Server Error: Failed to execute '/pdb/cmd/v1': Connection refused (2)": CauseOther,
		"Connection reset by peer - SSL_connect":                                                     CauseConnection,
		"Request to https://puppet:8140/puppet/v3/node/certificate-mgr01 failed: Connection refused": CauseConnection,
		"The certificate 'CN=a' has expired, verify time is synchronized":                            CauseCertificate,
		`403 "Forbidden"`: CauseForbidden,
		"Failed to open TCP connection to puppet:8140 (the connected party did not properly respond)": CauseTimeout,
	} {
		if got := CauseOf(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestMissingKey(t *testing.T) {
	for text, want := range map[string]string{
		"Could not find data item ntpServers in any Hiera data file":                       "ntpServers",
		"Function lookup() did not find a value for the name 'a::b' on node a":             "a::b",
		"Function lookup() did not find a value for any of the names ['a', 'b'] on node a": "a, b",
		"Class[Profile::Base]:\n  expects a value for parameter 'role'":                    "profile::base::role",
		"Must pass role to Class[Profile::Base] on node a":                                 "profile::base::role",
		"Apache::Vhost[a]: expects a value for parameter 'docroot'":                        "",
	} {
		if got := MissingKey(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
