package puppetconf_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/testenv"
)

// debian returns a layout like Debian's, whose ssldir is not beside its puppet.conf.
func debian(t *testing.T, text string) []puppetconf.Layout {
	return []puppetconf.Layout{{
		ConfDir: filepath.Dir(testenv.WriteFile(t, "puppet.conf", text)), SSLDir: "/nowhere/ssl", CADir: "/nowhere/ca",
		AgentVarDir: "/nowhere/agent", ServerVarDir: "/nowhere/server",
	}}
}

func read(t *testing.T, text string) *puppetconf.Conf {
	t.Helper()
	conf, err := puppetconf.ForSSLDir(debian(t, text), "/nowhere/ssl")
	if conf == nil {
		t.Fatalf("found no puppet.conf: %v", err)
	}
	return conf
}

func TestTheCAIsTheOneThatTheFileNames(t *testing.T) {
	names := func(text, want string) {
		t.Helper()
		if got := strings.Join(read(t, text).CAServers(), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	names("", "")
	names("# server = a\nca_port = 1", "")
	names("server =", "")
	names("ca_server = $server", "")
	names("server = puppet.$domain", "")
	names("server = $ca_server", "")
	names("server_list = :8140", "")
	names("[user]\nserver = a", "")

	names("server = a", "a:8140")
	names("server = a\nserver = b", "a:8140")
	names("[main]\nserver = a\n[agent]\nserver = b\n[server]\nserver = c", "b:8140")
	names("[agent]\nnoop = true\n[main]\nserver = a\n[agent]\nmasterport = 1", "a:1")
	names("\ufeff[main]\r\n\tserver=\"a\" \r\n serverport = '2'\r\n", "a:2")
	names("certname = a\nserver = $certname\nca_server = ca.${server}\nca_port = 3", "ca.a:3")
	names("server = a\nserver_list = b:1, c,[::1]:4\nserverport = 2\nca_port = 3", "b:1 c:2 [::1]:4")
	names("server_list = b,c\nca_server = d", "d:8140")
}

func TestWhereTheCAKeepsItsList(t *testing.T) {
	for text, want := range map[string]string{
		"": "/nowhere/ca/ca_crl.pem",
		"[master]\ncadir = $ssldir/ca { owner = service, mode = 750 }":      "/nowhere/ssl/ca/ca_crl.pem",
		"cacrl = /a\n[master]\ncacrl = /b\n[server]\ncacrl = $vardir/c.pem": "/nowhere/server/c.pem",
	} {
		if got := read(t, text).CACRL(); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestAFileCountsOnlyForItsOwnSSLDir(t *testing.T) {
	isFor := func(layouts []puppetconf.Layout, dir string, want bool) {
		t.Helper()
		if conf, err := puppetconf.ForSSLDir(layouts, dir); err != nil || (conf != nil) != want {
			t.Errorf("for %s it found %v and %v", dir, conf, err)
		}
	}
	moved, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(moved, link); err != nil {
		t.Fatal(err)
	}
	plain, changed := debian(t, "server = a"), debian(t, "ssldir = "+moved)
	isFor(plain, moved, false)
	isFor(changed, moved, true)
	isFor(changed, link, true)
	isFor(changed, "/nowhere/ssl", false)
	isFor(nil, filepath.Join(plain[0].ConfDir, "ssl"), true)
	isFor(nil, filepath.Join(plain[0].ConfDir, "other-ssl"), false)
	isFor(nil, filepath.Join(changed[0].ConfDir, "ssl"), false)
}

func TestWhetherAServerStoresReports(t *testing.T) {
	says := func(byDefault, text, want string) {
		t.Helper()
		layouts := debian(t, text)
		layouts[0].RubyDir = t.TempDir()
		code := testenv.WriteFile(t, "defaults.rb", "    :reports => {\n      :default    => \""+byDefault+"\",\n")
		if err := os.Rename(filepath.Dir(code), filepath.Join(layouts[0].RubyDir, "puppet")); err != nil {
			t.Fatal(err)
		}
		conf, err := puppetconf.ForReportDir(layouts, "/nowhere/server/reports")
		if conf == nil {
			t.Fatalf("found no puppet.conf: %v", err)
		}
		if err := conf.CheckStoresIn("/nowhere/server/reports"); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	says("store", "vardir = /the/agents", "")
	says("", "", "")
	says("none", "[master]\nreports = puppetdb, store", "")
	says("none", "[agent]\nreports = store", "default of none: set reports = store in")
	says("store", "reports = store\n[server]\nreports = none", "has reports = none: set reports = store in")
	says("store", "reports = puppetdb, restore", "set reports = puppetdb,restore,store in")
	says("store", "reports = http, store # for Runtrail", "set reports = http,store in")
	says("store", "reports =", "set reports = store in")
	says("store", "[server]\nreportdir = $vardir/kept", "has reportdir = /nowhere/server/kept")
}
