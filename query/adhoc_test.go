package query_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestAdHoc(t *testing.T) {
	t.Parallel()
	server := testenv.Start(t)
	server.Store(t, play("a", "ok")...)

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
		if result, err := server.SQL(t.Context(), "SELECT repeat('x', 100000) FROM numbers(400)"); err != nil || !result.Truncated || len(result.Rows) != 336 {
			t.Errorf("got %d wide rows, %v", len(result.Rows), err)
		}
	})
	t.Run("mistakes", func(t *testing.T) {
		refused(t, server, " ", "empty")
		refused(t, server, "SELECT certnme FROM runs", "certnme")
		refused(t, server, "SELECT 1 FORMAT JSON", "FORMAT clause")
	})
	t.Run("it is confined", func(t *testing.T) { checkConfinement(t, server) })
	t.Run("a crowd is turned away, and holds up no import", func(t *testing.T) { checkCrowd(t, server) })
}

// refused takes any one of the reasons.
func refused(t *testing.T, server *testenv.Runtrail, query string, reasons ...string) {
	t.Helper()
	_, err := server.SQL(t.Context(), query)
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Status != http.StatusBadRequest || !slices.ContainsFunc(reasons, func(reason string) bool { return strings.Contains(refusal.Message, reason) }) {
		t.Errorf("%s: got %v, want a refusal with one of %q", query, err, reasons)
	}
}
