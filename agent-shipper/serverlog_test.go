package shipper_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/testenv"
)

// serverLog is written as logback does.
type serverLog struct {
	*testing.T
	path  string
	lines int
}

func (l *serverLog) add(text string) {
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(l.T, err)
	_, err = file.WriteString(text)
	must(l.T, err)
	must(l.T, file.Close())
}

func (l *serverLog) line(level, thread, message string) string {
	l.lines++
	at := time.Now().Truncate(time.Second).Add(time.Duration(l.lines) * time.Millisecond)
	return fmt.Sprintf("%s %-5s [%s] [puppetserver] %s\n", at.Format("2006-01-02T15:04:05.000Z07:00"), level, thread, message)
}

func (l *serverLog) warn(node string) {
	l.add(l.line("WARN", "qtp-"+node, "Scope(Class[A]) for "+node))
}

func (l *serverLog) compiled(node string) {
	l.add(l.line("INFO", "qtp-"+node, "Puppet Compiled catalog for "+node+" in environment production in 60.00 seconds"))
}

func (l *serverLog) compress(name string) {
	text, err := os.ReadFile(l.path)
	must(l.T, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(text)
	must(l.T, packer.Close())
	write(l.T, filepath.Join(filepath.Dir(l.path), name), packed.Bytes())
	must(l.T, os.Remove(l.path))
}

func TestTheServersLogIsFollowedThroughRotationAndRestarts(t *testing.T) {
	t.Parallel()
	s, dir := testenv.Start(t), t.TempDir()
	log := &serverLog{T: t, path: filepath.Join(dir, "puppetserver.log")}
	config := shipper.Config{NATS: queue.Address{URL: s.NATSURL}, SpoolDir: t.TempDir(), ServerLog: log.path, FactsDir: t.TempDir()}
	// The table has repeats too, which the views would hide.
	const tied = "SELECT certname, `log.message` FROM stored_compiles WHERE certname != '' ORDER BY certname"
	var want []string
	arrives := func(nodes ...string) {
		t.Helper()
		for _, node := range nodes {
			want = append(want, fmt.Sprintf(`%s ["for %[1]s"]`, node))
		}
		s.WaitFor(t, tied, want...)
	}
	testenv.Exec(t, s.Config.ClickHouseURL, "SYSTEM STOP MERGES stored_compiles")

	log.warn("before")
	log.compiled("before")
	log.compress("puppetserver-2026-03-01.0.log.gz")
	log.warn("a")
	log.warn("b")
	log.compiled("a")
	_, stop := follow(t, config)
	arrives("a")

	must(t, os.Rename(log.path, log.path+".1"))
	log.compiled("b")
	half := log.line("WARN", "qtp-c", "Scope(Class[A]) for c")
	log.add(half[:40])
	arrives("b")
	log.add(half[40:])
	log.add(log.line("WARN", "qtp-secret", "Scope(Class[A]) mysql --password=hunter2hunter2"))

	stop()
	must(t, once(t, config))
	testenv.Walk(config.SpoolDir, func(path string, _ fs.FileInfo) {
		if strings.Contains(testenv.Unpacked(path), "hunter2") {
			t.Errorf("%s has the secret", path)
		}
	})
	log.warn("d")
	log.compress("puppetserver-2026-03-02.9.log.gz")
	log.compiled("c")
	log.warn("e")
	log.compress("puppetserver-2026-03-02.10.log.gz")
	log.compiled("d")
	write(t, filepath.Join(dir, "puppetserver-access.log"), []byte("127.0.0.1 - - GET /\n"))
	follow(t, config)
	arrives("c", "d")

	copied, err := os.ReadFile(log.path)
	must(t, err)
	write(t, log.path+"-20260303", copied)
	must(t, os.Truncate(log.path, 0))
	log.compiled("e")
	arrives("e")

	log.add(log.line("WARN", "qtp-f", "Puppet Undefined variable '::zone'; "))
	log.compiled("f")
	s.WaitFor(t, "SELECT certname, empty_variables FROM stored_variables", `f ["::zone"]`)
	write(t, filepath.Join(config.FactsDir, "f.json"), []byte(`{"name": "f", "values": {"zone": "east"}}`))
	log.compiled("f")
	s.WaitFor(t, "SELECT certname, set_variables FROM stored_variables WHERE empty(empty_variables)", `f ["::zone"]`)

	log.add(log.line("WARN", "qtp-g", "Puppet db password=Hunter2Hunter2 is weak"))
	log.add(log.line("WARN", "qtp-g", "Puppet Hunter2Hunter2 was reused"))
	log.compiled("g")
	s.WaitFor(t, "SELECT log_messages[2] FROM compiles(since = '2020-01-01 00:00:00', until = '2100-01-01 00:00:00') WHERE certname = 'g'", "[redacted] was reused")

	write(t, log.path, []byte(`{"@timestamp":"2026-03-02T12:00:00.000Z","message":"Puppet Compiled catalog for a","logger_name":"puppetserver"}`+"\n"))
	s.WaitFor(t, "SELECT unsent_reasons[1] LIKE '%default layout%' FROM shipper_troubles", "1")
}

func TestAShipperOnTheCATellsWhenEveryCertificateExpires(t *testing.T) {
	t.Parallel()
	s, ca := testenv.Start(t), testenv.NewPuppetCA(t)
	layout := puppetconf.Layout{ConfDir: t.TempDir(), CADir: t.TempDir()}
	ca.Lifetime = 10 * 24 * time.Hour
	signed, err := os.ReadFile(filepath.Join(ca.SSLDir("web01").Dir, "certs", "web01.pem"))
	must(t, err)
	write(t, filepath.Join(layout.CADir, "signed", "web01.pem"), signed)
	must(t, once(t, shipper.Config{NATS: queue.Address{URL: s.NATSURL}, SpoolDir: t.TempDir(), FactsDir: t.TempDir(), PuppetLayouts: []puppetconf.Layout{layout}}))
	s.WaitFor(t, "SELECT kind, round((expires_at - now()) / 86400), due_at < now() FROM certificates WHERE certname = 'web01'", "node 10 1")
}
