package query_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/query"
)

func checkConfinement(t *testing.T, server *testenv.Runtrail) {
	for _, statement := range []string{
		"DROP TABLE stored_runs", "TRUNCATE stored_runs", "INSERT INTO stored_runs (certname) SELECT 'x'", "CREATE TEMPORARY TABLE t (a UInt8)",
		"SYSTEM STOP MERGES stored_runs", "CREATE USER mine",
		"SELECT * FROM system.users", "SELECT * FROM system.processes", "SELECT * FROM system.server_settings", "SELECT * FROM file('users.xml', LineAsString)",
	} {
		refused(t, server, statement, "privileges", "readonly")
	}
	server.Expect(t, "SELECT count() FROM runs", "1")

	for _, setting := range []string{"readonly = 0", "readonly = 2", "max_execution_time = 0", "max_memory_usage = 0", "max_threads = 99", "profile = 'default', max_threads = 99"} {
		refused(t, server, "SELECT 1 SETTINGS "+setting, "readonly")
		refused(t, server, "SET "+setting, "readonly")
	}
	server.Expect(t, "SELECT * FROM (SELECT getSetting('max_execution_time'))", "60")
	refused(t, server, "SELECT length(groupArray(repeat('x', 1000000) || toString(number))) FROM numbers(3000)", "memory limit exceeded")

	own := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a query reached the network") }))
	defer own.Close()
	address := own.Listener.Addr().String()
	for _, source := range []string{
		"url('" + own.URL + "', LineAsString)", "s3('" + own.URL + "/bucket/key', NOSIGN, 'LineAsString')", "remote('" + address + "', system.one)",
		"mysql('" + address + "', d, t, u, p)", "executable('true', LineAsString, 'a String')",
	} {
		refused(t, server, "SELECT * FROM "+source, "privileges", "readonly")
	}

	if chdb.Confined() {
		secret := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(secret, []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
		refused(t, server, "SELECT file('"+secret+"')", "Permission denied")
	}
}

func checkCrowd(t *testing.T, server *testenv.Runtrail) {
	ctx, leave := context.WithCancel(t.Context())
	var crowd sync.WaitGroup
	turnedAway := make(chan error, 4)
	for range cap(turnedAway) {
		crowd.Go(func() {
			_, err := server.SQL(ctx, "SELECT count() FROM numbers() WHERE sleep(1)")
			turnedAway <- err
		})
	}
	if err := <-turnedAway; err == nil || !strings.Contains(err.Error(), "3 other queries are running") {
		t.Errorf("got %v", err)
	}
	if counts := server.Store(t, play("b", "ok")...); counts.Stored != 1 {
		t.Errorf("meanwhile: %v", counts)
	}
	leave()
	crowd.Wait()
	server.Expect(t, "SELECT count() FROM runs", "2")
}

func TestASitesOwnReaderIsCheckedAndCapped(t *testing.T) {
	t.Parallel()
	const (
		selects = "SELECT ON default.*"
		caps    = "<max_execution_time>10</max_execution_time><max_memory_usage>1000000000</max_memory_usage>"
	)
	readers := []struct{ name, profile, grant, flaw string }{
		{"plain", "", selects, ""},
		{"capped", "<readonly>1</readonly>" + caps, selects, ""},
		{"uncapped", "<readonly>1</readonly>", selects, "max_execution_time"},
		{"abroad", "<readonly>1</readonly><session_timezone>Europe/London</session_timezone>" + caps, selects, "set session_timezone to UTC"},
		{"changeable", "<readonly>2</readonly>" + caps, selects, "can change its limits"},
		{"everywhere", "", "SELECT ON *.*", "SELECT ON *.*"},
		{"wildcard", "", "SELECT ON sys*.*", "sys*"},
		{"logs", "", "SELECT ON system.query_log", "system.query_log"},
		{"inserts", "", "SELECT, INSERT ON default.*", "INSERT"},
		{"fetches", "", selects + ", URL ON *.*", "URL"},
	}
	// ClickHouse merges the files of this folder into its users. Each gets its grant by way of a role.
	users := filepath.Join(t.TempDir(), "users.d")
	err := os.Mkdir(users, 0o700)
	for _, r := range readers {
		err = errors.Join(err, os.WriteFile(filepath.Join(users, r.name+".xml"), fmt.Appendf(nil, `<clickhouse>
			<profiles><%[1]s>%[2]s</%[1]s></profiles>
			<roles><%[1]s_role><grants><query>GRANT %[3]s</query></grants></%[1]s_role></roles>
			<users><%[1]s><password>p</password><profile>%[1]s</profile><grants><query>GRANT %[1]s_role</query></grants></%[1]s></users>
		</clickhouse>`, r.name, r.profile, r.grant), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	engine, err := chdb.Start(t.Context(), chdb.Options{Dir: filepath.Dir(users), Log: testenv.Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()

	for _, r := range readers {
		t.Run(r.name, func(t *testing.T) {
			address, _ := url.Parse(engine.WriterURL("default"))
			address.User = url.UserPassword(r.name, "p")
			checkReader(t, address.String(), r.flaw)
		})
	}
}

func checkReader(t *testing.T, address, flaw string) {
	db, err := store.Open(address, store.ReadOnly)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	reader, err := query.NewReader(t.Context(), db)
	if flaw != "" {
		if !errors.Is(err, query.ErrUnconfined) && !errors.Is(err, query.ErrOtherZone) || !strings.Contains(err.Error(), flaw) {
			t.Errorf("got %v, want %q", err, flaw)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	result, err := reader.AdHoc(t.Context(), "SELECT getSetting('readonly') = 1 AND getSetting('max_memory_usage') > 0")
	if err != nil || string(result.Rows[0][0]) != "1" {
		t.Errorf("got %s, %v", result.Rows, err)
	}
}
