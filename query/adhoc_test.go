package query_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/embedded/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestAdHoc(t *testing.T) {
	server := testenv.Start(t)
	server.Store(t, play("a", "ok")...)
	refused := func(t *testing.T, query, want string) {
		t.Helper()
		_, err := server.SQL(t.Context(), query)
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Status != http.StatusBadRequest || !strings.Contains(refusal.Message, want) {
			t.Errorf("%s: got %v, want a refusal with %q", query, err, want)
		}
	}

	t.Run("values of every type", func(t *testing.T) {
		server.Expect(t, "SELECT '<?> $1', [1, 2], map(1, 'a'), toDate('2026-01-02'), nan, NULL, (1, 'b'), toUInt64(18446744073709551615);",
			`<?> $1 [1,2] {"1":"a"} 2026-01-02 null null [1,"b"] 18446744073709551615`)
	})
	t.Run("an empty result has its columns", func(t *testing.T) {
		result, err := server.SQL(t.Context(), "SELECT certname, 1 AS one FROM runs WHERE status = 'none' -- no rows\n;")
		if want := []api.Column{{Name: "certname", Type: "String"}, {Name: "one", Type: "UInt8"}}; err != nil || !slices.Equal(result.Columns, want) {
			t.Errorf("got %v, %v", result.Columns, err)
		}
	})
	t.Run("an endless result is cut", func(t *testing.T) {
		if result, err := server.SQL(t.Context(), "SELECT * FROM numbers()"); err != nil || !result.Truncated || len(result.Rows) != 100_000 {
			t.Errorf("got %d rows, %v", len(result.Rows), err)
		}
	})
	t.Run("mistakes", func(t *testing.T) {
		refused(t, " ", "empty")
		refused(t, "SELECT certnme FROM runs", "certnme")
		refused(t, "SELECT 1 FORMAT JSON", "FORMAT clause")
	})
	t.Run("it can only read", func(t *testing.T) {
		for _, query := range []string{"DROP TABLE stored_runs", "TRUNCATE stored_runs", "INSERT INTO stored_runs (certname) SELECT 'x'"} {
			refused(t, query, "privileges")
		}
		server.Expect(t, "SELECT count() FROM runs", "1")
	})
	t.Run("it cannot read files", func(t *testing.T) {
		if !chdb.Confined() {
			t.Skip("this kernel has no Landlock")
		}
		secret := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(secret, []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
		refused(t, "SELECT file('"+secret+"')", "Permission denied")
	})
}
