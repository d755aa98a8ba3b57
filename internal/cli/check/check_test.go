package check_test

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/cli/check"
	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// printed is what check makes of a text.
type printed struct {
	outcome check.Outcome
	// verdicts has the status or the kind of each object, with its reason.
	verdicts string
	json     string
}

func checkText(t *testing.T, text string) (p printed) {
	t.Helper()
	var out strings.Builder
	results := slices.Values([]input.Result{{Path: "paste", Content: input.Parse([]byte(text), agentlog.Clock{})}})
	outcome, err := check.Printer{Out: &out, Errors: t.Output(), JSON: true}.Print(results)
	if err != nil {
		t.Fatal(err)
	}
	var verdicts []string
	for line := range strings.Lines(out.String()) {
		var object struct{ Kind, Status, Reason, Remedy string }
		if err := json.Unmarshal([]byte(line), &object); err != nil || (object.Reason == "") != (object.Remedy == "") {
			t.Fatalf("%v: %s", err, line)
		}
		if object.Kind == "run" {
			object.Kind = object.Status
		}
		verdicts = append(verdicts, strings.TrimSpace(object.Kind+" "+object.Reason))
	}
	return printed{outcome, strings.Join(verdicts, ", "), out.String()}
}

func expect(t *testing.T, text, verdicts string, shows ...string) {
	t.Helper()
	got := checkText(t, text)
	if isWrong := strings.Contains(strings.ReplaceAll(verdicts, ", ", ""), " "); got.verdicts != verdicts || isWrong != (got.outcome == check.Wrong) {
		t.Errorf("got %q and the exit code %d, want %q", got.verdicts, got.outcome, verdicts)
	}
	for _, want := range shows {
		if !strings.Contains(got.json, want) {
			t.Errorf("%q is not in %s", want, got.json)
		}
	}
}

// causes has what each file of testdata/causes gives, and a text that the output must hold.
var causes = map[string][2]string{
	"apt-lock":                {"failed package_manager_locked", `(unattended-upgr)\nE: Unable`},
	"bolt-puppetdb-query":     {"failed puppetdb_unreachable", "answers at https://store.example.test:8081 from"},
	"ca-expired":              {"failed ca_expired", "give app07 the new"},
	"catalog-read-timeout":    {"failed server_slow", "log of pe.example.test"},
	"cert-key-mismatch":       {"failed certificate_key_mismatch", "ca clean --certname worker2.lab.test`"},
	"certname-trailing-dot":   {"failed certname_trailing_dot", "without the dot"},
	"changes-every-run":       {"changed, changed, changed, changed changes_every_run, changed changes_every_run", `"reason":"Exec[refresh-index]"`},
	"crl-expired":             {"failed crl_expired", "crl.pem"},
	"csr-submit-500":          {"failed ca_server_error", `"certname":"desk31.example.test"`},
	"csr-unsigned":            {"failed certificate_unsigned", "ca sign --certname cache03.example.test`"},
	"dependency-cycle":        {"failed dependency_cycle", `"evidence":"(Anchor[hyper::ready] => Exec[drop-net] =>`},
	"disk-full-packer":        {"changed disk_full", "disk of ip-10-0-3-77.example.test"},
	"eyaml-key-unreadable":    {"failed eyaml_key_unreadable", "manifests/db.pp:7"},
	"eyaml-wrong-key":         {"failed eyaml_wrong_key", "The value of profile::db::password in /etc/puppetlabs/code/environments/production/data/common.eyaml"},
	"form-gitlab-timestamps":  {"failed class_not_found", "the module profile is in production"},
	"form-html-escaped":       {"unchanged class_not_found", `"environment":"production"`},
	"healthy-then-ca-expired": {"unchanged, failed ca_expired, failed ca_expired", "ca.pem"},
	"healthy-then-disabled":   {"unchanged, skipped agent_disabled", `"attempts":2`},
	"jdk-upgraded":            {"failed server_cannot_spawn", "If /bin/cat exists"},
	"legacy-fact":             {"unknown legacy_fact", "params.pp:14"},
	"no-suitable-provider":    {"failed no_suitable_provider", "that sysctl needs"},
	"powershell-unknown-type": {"failed resource_type_unknown", `win14.example.test","reason"`},
	"proxy-5xx":               {"failed no_compiler_behind_proxy", "load balancer"},
	"puppetdb-down":           {"failed puppetdb_unreachable", "The code is not at fault"},
	"puppetserver-log":        {"server_log class_not_found", `"certnames":["api3.example.test"],"times":1`},
	"run-lock-held":           {"skipped run_locked", "state/agent_catalog_run.lock waits"},
	"runtimeout":              {"failed run_timeout", "over 3600 seconds"},
	"server-name-mismatch":    {"failed server_name_mismatch", "add puppet.vpn.example.test to"},
	"server-out-of-memory":    {"failed server_out_of_memory", "-Xmx"},
	"service-restart-failed":  {"failed service_failed", `\"gzipp\" in /etc/nginx/nginx.conf:17","manifest":"","skipped":2`},
	"stdlib-function-removed": {"failed stdlib_function_removed", "Update the module bootcfg"},
}

func TestEverydayFailures(t *testing.T) {
	for _, file := range samples.Names(t, "causes/*") {
		name := strings.TrimSuffix(path.Base(file), ".log")
		t.Run(name, func(t *testing.T) { expect(t, string(samples.Text(t, file)), causes[name][0], causes[name][1]) })
	}
}

func TestFaultsOfARealPuppet(t *testing.T) {
	for _, file := range samples.Names(t, "faults/*") {
		want, _, _ := strings.Cut(path.Base(file), ".")
		if got := checkText(t, string(samples.Text(t, file))); !strings.HasSuffix(got.verdicts, " "+want) || strings.Contains(got.verdicts, ",") {
			t.Errorf("%s gives %q", file, got.verdicts)
		}
	}
}

const applied = "Notice: Applied catalog in 1.00 seconds\n"

func TestAnErrorIsNeverClean(t *testing.T) {
	expect(t, applied+"Error: The gremlins have got in\n", "unchanged unknown", "Runtrail does not know this error")
	expect(t, "[root@a ~]# puppet agent -t\nError: The gremlins have got in\n", "unknown unknown")
	expect(t, "Error: Execution of '/usr/bin/dnf -y install x' returned 1: Error: Unable to find a match: x\n", "unknown package_not_found")
	expect(t, "Error: /Stage[main]/A/Exec[a]/unless: Check \"/bin/sleep 2\" exceeded timeout\n"+applied, "unchanged command_timeout")
	expect(t, "Notice: /Stage[main]/A/Service[b]: Dependency Package[b] has failures: true\n"+applied, "failed dependency_failed", "in Package[b],")
	expect(t, "Error: Could not retrieve catalog from remote server: Error 500 on SERVER: Server Error: Evaluation Error: Gremlins on node a\n",
		"unknown unknown", "or in something that the server depends on")
	// The site's own code can log at that level.
	expect(t, "Error: beware\nNotice: /Stage[main]/A/Notify[x]/message: defined 'message' as 'beware'\n"+applied, "changed")
}

func TestAnAgentThatDiesIsNotClean(t *testing.T) {
	const begun, call = "Info: Applying configuration version '1'\n", "root@a:~# puppet agent -t\n"
	expect(t, begun+"/usr/lib/ruby/x.rb:12: [BUG] Segmentation fault at 0x0000\nruby 3.2.4\nAborted (core dumped)\n", "failed agent_crashed")
	expect(t, call+begun+"Killed\n", "failed agent_killed")
	expect(t, "Jan  1 06:00:01 a puppet-agent[12]: Applying configuration version '1'\nJan  1 06:00:05 a kernel: Out of memory: Killed process 12 (puppet) total-vm:900kB\n",
		"failed node_out_of_memory")
	expect(t, call+applied+call+"/usr/lib/ruby/kernel_require.rb:85:in `require': cannot load such file -- facter (LoadError)\n", "unchanged, failed agent_installation_broken")
	expect(t, "Warning: /Stage[main]/A/Service[x]: Skipping because of failed dependencies\n"+applied, "failed dependency_failed")
}

func TestWhatIsNoFailureOfPuppetIsClean(t *testing.T) {
	expect(t, applied+"root@a:~# dnf install foo\nError: Unable to find a match: foo\n", "unchanged")
	expect(t, applied+"root@a:~# make\nKilled\n", "unchanged")
	expect(t, "Warning: Certificate 'Puppet CA: pm' will expire on 2027-01-03T00:00:00GMT\nInfo: Caching catalog for a\n"+applied, "unchanged")
	expect(t, "Info: Certificate for a has not been signed yet\nCouldn't fetch certificate from CA server; you might still need to sign this agent's certificate (a).\n"+
		"Info: Will try again in 120 seconds.\nInfo: Downloaded certificate for a from https://puppet:8140/puppet-ca/v1\nInfo: Caching catalog for a\n"+applied, "unchanged")
}

func TestAnErrorAloneIsRead(t *testing.T) {
	expect(t, "`Error: Failed to apply catalog: Parameter minute failed on Cron[a]: undefined method `=~' for 2:Integer`", "failed ruby_too_new")
	expect(t, "Could not find stage setup specified by Class[Db] at /code/modules/db/manifests/init.pp:38", "unknown stage_missing")
	expect(t, "Could not evaluate: Could not find command '/etc/init.d/db'", "unknown command_not_found")
	expect(t, "Error: certificate verify failed [CRL has expired for CN=ca]\nError: certificate verify failed [CRL has expired for CN=ca]", "failed crl_expired")
	// The first place is where it arose, unless it is that of the earlier declaration.
	expect(t, "Error: Evaluation Error: Unknown variable: 'a'. (file: /inner.pp, line: 1, column: 2) (file: /outer.pp, line: 3) on node a", "failed variable_unknown", `"manifest":"/inner.pp:1"`)
	expect(t, "Error: Duplicate declaration: User[a] is already declared at (file: /one.pp, line: 1); cannot redeclare (file: /two.pp, line: 2) on node a",
		"failed duplicate_declaration", "declared in /one.pp, and again in /two.pp:2")
}

func TestASkipCountsUntilARunFollows(t *testing.T) {
	const skipped = "Notice: Skipping run of Puppet configuration client; administratively disabled (Reason: 'x');\n"
	expect(t, skipped+applied, "unchanged")
	expect(t, applied+skipped, "unchanged, skipped agent_disabled")
}

func TestFactersErrors(t *testing.T) {
	const onStderr = "Warning: Facter: Command /etc/facter/facts.d/role.sh completed with the following stderr message: "
	expect(t, "Error: Facter: Unable to add resolve nil for fact 'raid': undefined method `split' for nil\n"+applied, "unchanged fact_definition_invalid", "fact raid fails")
	expect(t, "Error: Facter: Fact resolution fact='built', resolution='<anonymous>' resolved to an invalid value: Expected x\n"+applied, "unchanged fact_value_invalid", "fact built return")
	expect(t, "Error: Facter: Structured data fact file /f/role.yaml was parsed but no key=>value data was returned.\n"+applied, "unchanged fact_file_empty", `"fact_error"`)
	expect(t, onStderr+"role.sh: 2: jq: not found\n"+applied, "unchanged fact_script_failed")
	expect(t, onStderr+"warning: the cache is old, error count 0\n"+applied, "unchanged")
	expect(t, onStderr+"no role\nError: Could not retrieve catalog from remote server: Error 500 on SERVER: Could not find data item role in any Hiera data file\n",
		"unknown hiera_key_missing", `"fact_error"`)
}

func TestPuppet5WithoutAServerFromItsList(t *testing.T) {
	const none = "Warning: Could not select a functional puppet master\n"
	expect(t, none+"Info: Caching catalog for a\n"+applied, "unchanged server_list_exhausted", `"fallbacks":["server_failover"]`)
	expect(t, none+"Error: Could not retrieve catalog from remote server: Failed to open TCP connection to :8140 (Connection refused)\nError: Could not retrieve catalog; skipping run\n",
		"failed server_list_exhausted")
	expect(t, "Error: Could not run Puppet configuration client: Could not select a functional puppet master from server_list: 'a,b'\n", "failed server_list_exhausted", "(a,b)")
}

func TestAServersLogIsSummedUpByProblem(t *testing.T) {
	const (
		at      = "2026-08-24T13:34:34.698Z "
		missing = "Evaluation Error: Error while evaluating a Function Call, Could not find class ::ntp for NODE (file: /code/site.pp, line: 6) on node NODE\n"
	)
	failure := func(thread, node string) string {
		return strings.ReplaceAll(at+"ERROR ["+thread+"] [puppetserver] Puppet "+missing+at+"ERROR ["+thread+"] [puppetserver] Puppet Server Error: "+missing+
			"/usr/lib/ruby/vendor_ruby/puppet/parser/compiler.rb:373:in `block in evaluate_classes'\n", "NODE", node)
	}
	expect(t, at+"ERROR [qtp1-7] [puppetserver] Puppet Failed to parse inline template: Undefined variable 'x'; on node a\n", "server_log variable_unknown")
	compiled := at + "INFO  [qtp1-9] [puppetserver] Puppet Compiled catalog for ok in environment production in 1.42 seconds\n"
	expect(t, compiled, "server_log", `"compiles":1`)
	expect(t, failure("qtp1-7", "b")+compiled+failure("qtp1-7", "a")+failure("qtp1-8", "b")+at+"ERROR [qtp1-7] [p.r.core] Internal Server Error: java.lang.OutOfMemoryError: Java heap space\n",
		"server_log class_not_found", `"certnames":["a","b"],"times":3`, `"reason":"server_out_of_memory"`)
	expect(t, at+"WARN  [qtp1-7] [puppetserver] Puppet Interpolation failed with '::zone', but compilation continuing; \n   (file & line not available)\n", "server_log hiera_variable_empty")
}
