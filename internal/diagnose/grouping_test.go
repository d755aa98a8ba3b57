package diagnose_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// problemOf returns that of a node's one error. Without a resource it is the catalog's.
func problemOf(t *testing.T, certname, resource, message string) diagnose.Problem {
	t.Helper()
	r := &run.Run{Certname: certname, Status: run.Failed}
	if resource == "" {
		r.Logs = []run.Log{said("err", "Could not retrieve catalog from remote server: "+message)}
	} else {
		r.ResourceEvents = []run.ResourceEvent{{Resource: resource, Status: "failure", Message: message}}
	}
	d := diagnose.Run(r)
	if symptoms := d.Symptoms(); len(symptoms) != 1 {
		t.Fatalf("%q has the symptoms %v", message, symptoms)
	}
	return d.Chief()
}

func TestWhatVariesBetweenNodesMakesNoOtherProblem(t *testing.T) {
	settings := []struct{ resource, message string }{
		{"Exec[deploy]", "change from 'notrun' to ['0'] failed: '/usr/bin/deploy %s' returned 1 instead of one of [0]"},
		{"Package[app]", "change from 'absent' to 'present' failed: Execution of '/usr/bin/pip install app' returned 1: build failed in %s"},
		{"File[/etc/motd]", "Could not set 'file' on ensure: Operation not permitted @ rb_file_s_rename - %s"},
		{"Vault_secret[db]", "Could not evaluate: the lease was refused (%s)"},
		{"Service[app]", "Systemd start for app failed!\njournalctl log for app:\nMar 03 10:01:12 host app[5521]: fatal: cannot open %s"},
		{"", "Error 500 on SERVER: Server Error: Evaluation Error: Error while evaluating a Function Call, no token for %s (file: /code/site.pp, line: 3)"},
		{"", "Error 500 on SERVER: Server Error: the inventory gave up at %s"},
		{"", "Request to https://puppet:8140/puppet/v3 failed for %s: Connection refused"},
	}
	for _, setting := range settings {
		for form, vary := range samples.VaryingTexts {
			random, problems := rand.New(rand.NewPCG(1, 2)), map[uint64]string{}
			for i := range 60 {
				certname := fmt.Sprintf("web%03d.example.test", i)
				p := problemOf(t, certname, setting.resource, fmt.Sprintf(setting.message, vary(random, certname)))
				problems[p.Fingerprint] = p.Message
			}
			if len(problems) != 1 {
				t.Errorf("%s makes %d problems: %.300q", form, len(problems), fmt.Sprint(problems))
			}
		}
	}
}

func TestATitleCanVaryToo(t *testing.T) {
	for _, titles := range [][2]string{
		{"File[/etc/ssl/web01.example.test.pem]", "File[/etc/ssl/web02.example.test.pem]"},
		{"Exec[join-WEB01$]", "Exec[join-WEB02$]"},
		{"Host[2001:db8::a1]", "Host[2001:db8:0:1::ff]"},
		{"Exec[unpack /tmp/tmp.6WU7bDlp3W]", "Exec[unpack /tmp/tmp.aaZZ09]"},
	} {
		if problemOf(t, "web01.example.test", titles[0], "it failed").Fingerprint != problemOf(t, "web02.example.test", titles[1], "it failed").Fingerprint {
			t.Errorf("%s are two problems", titles)
		}
	}
}

func TestTwoCausesStayTwoProblems(t *testing.T) {
	differ := func(resource, message, one, other string) {
		t.Helper()
		of := func(part string) uint64 {
			return problemOf(t, "web01", strings.ReplaceAll(resource, "%s", part), strings.ReplaceAll(message, "%s", part)).Fingerprint
		}
		if of(one) == of(other) {
			t.Errorf("%q and %q in %s %q are one problem", one, other, resource, message)
		}
	}
	const evaluation = "Error 500 on SERVER: Server Error: Evaluation Error: Error while evaluating a Function Call, "
	differ("Package[%s]", "E: Unable to locate package %s", "nginx", "chrony")
	differ("Package[%s]", "the mirror is odd", "postgresql-14", "postgresql-15")
	differ("Exec[install]", "Execution of 'x' returned 100: E: Unable to locate package %s", "nginx", "chrony")
	differ("Exec[%s]", "'x' returned 1 instead of one of [0]", "migrate", "warm")
	differ("Exec[deploy]", "Execution of 'x' returned 1: %s", "the licence has expired", "the database is locked")
	differ("", evaluation+"Could not find class ::%s for web01", "profile::php74", "profile::php81")
	differ("", evaluation+"Function lookup() did not find a value for the name '%s'", "db::host", "db::port")
	differ("", evaluation+"%s (file: /code/site.pp, line: 3)", "the role is missing", "the token has expired")
	differ("", evaluation+"no (file: /code/%s.pp, line: 3)", "web", "db")
	differ("", evaluation+"Class[%s]: has no parameter named 'version'", "Java", "Nginx")
	differ("Exec[fetch]", "Execution of 'curl' returned 22: curl: (22) The requested URL returned error: %s", "404", "503")
	differ("Exec[migrate]", "Execution of 'x' returned 1: ORA-%s", "01017", "28001")
}

func TestANodeNamedAfterItsSoftwareKeepsItsOwnProblem(t *testing.T) {
	for _, setting := range []struct{ resource, message string }{
		{"Service[%s]", "Systemd start for %s failed!"},
		{"Package[%s]", "E: Unable to locate package %s"},
		{"Exec[restart %s]", "it failed"},
		{"", "Error 500 on SERVER: Server Error: Evaluation Error: Could not find class ::profile::%s for it"},
	} {
		of := func(host, software string) uint64 {
			return problemOf(t, host+".example.test", strings.ReplaceAll(setting.resource, "%s", software), strings.ReplaceAll(setting.message, "%s", software)).Fingerprint
		}
		if of("jenkins", "jenkins") == of("grafana", "grafana") || of("jenkins", "jenkins") != of("ci2", "jenkins") {
			t.Errorf("%v is grouped by the node's name", setting)
		}
	}
}

func TestAFaultOfTheNodeIsOneProblemWhicheverResourceMeetsIt(t *testing.T) {
	const locked = "Execution of 'apt-get' returned 100: E: Could not get lock /var/lib/dpkg/lock-frontend"
	if problemOf(t, "a", "Package[vim]", locked).Fingerprint != problemOf(t, "b", "Package[git]", locked).Fingerprint {
		t.Error("the lock is two problems")
	}
}
