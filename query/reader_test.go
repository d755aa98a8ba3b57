package query_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/runtrail/runtrail/internal/embedded/chdb"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/query"
)

func checkConfinement(t *testing.T, server *testenv.Runtrail) {
	for _, statement := range []string{
		"DROP TABLE stored_runs", "TRUNCATE stored_runs", "INSERT INTO stored_runs (certname) SELECT 'x'", "CREATE TEMPORARY TABLE t (a UInt8)",
		"SYSTEM STOP MERGES", "CREATE USER mine",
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
		"url('" + own.URL + "', LineAsString)", "s3('" + own.URL + "/b/k', NOSIGN, 'LineAsString')", "remote('" + address + "', system.one)",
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
	writer, _ := testenv.Database(t)
	address, err := url.Parse(writer)
	if err != nil {
		t.Fatal(err)
	}
	address.Path = "default"
	writer = address.String()
	judge := func(name, settings, grant, want string) {
		t.Helper()
		testenv.Exec(t, writer, "CREATE USER "+name+" IDENTIFIED BY 'p' "+settings)
		testenv.Exec(t, writer, "CREATE ROLE "+name+"_role")
		testenv.Exec(t, writer, "GRANT "+grant+" TO "+name+"_role")
		testenv.Exec(t, writer, "GRANT "+name+"_role TO "+name)
		address.User = url.UserPassword(name, "p")
		db, err := store.Open(address.String())
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		reader, err := query.NewReader(t.Context(), db)
		if want != "" {
			if !errors.Is(err, query.ErrUnconfined) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
			return
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if result, err := reader.AdHoc(t.Context(), "SELECT getSetting('readonly') = 1 AND getSetting('max_memory_usage') > 0"); err != nil || string(result.Rows[0][0]) != "1" {
			t.Errorf("%s: got %s, %v", name, result.Rows, err)
		}
	}
	const selects, caps = "SELECT ON default.*", ", max_execution_time = 10, max_memory_usage = 1000000000"
	judge("plain", "", selects, "")
	judge("capped", "SETTINGS readonly = 1"+caps, selects, "")
	judge("uncapped", "SETTINGS readonly = 1", selects, "max_execution_time")
	judge("changeable", "SETTINGS readonly = 2"+caps, selects, "can change its limits")
	judge("everywhere", "", "SELECT ON *.*", "SELECT ON *.*")
	judge("logs", "", "SELECT ON system.query_log", "system.query_log")
	judge("inserts", "", "SELECT, INSERT ON default.*", "INSERT")
	judge("fetches", "", selects+", URL ON *.*", "URL")
}
