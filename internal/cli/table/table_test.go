package table

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/server/api"
)

// A spreadsheet that expects another separator begins cells where a reader of commas does not.
func TestCSVHasNoFormulaUnderAnySeparator(t *testing.T) {
	writes := func(text, want string) {
		t.Helper()
		value, _ := json.Marshal(text)
		var out strings.Builder
		err := CSV(&out, api.SQLResult{Columns: []api.Column{{Name: "@name"}}, Rows: [][]json.RawMessage{{value}}})
		if err != nil || out.String() != "'@name\n"+want+"\n" {
			t.Errorf("%q became %q, %v", text, out.String(), err)
		}
	}
	writes("a-b=c", "a-b=c")
	writes(" +1", "' +1")
	writes("a;=1+1", "a;'=1+1")
	writes("a\t@b", "a\t'@b")
	writes("a\n-1", "\"a\n'-1\"")
	writes(`a;"=1"`, `"a;'""=1"""`)
}

func TestTextStaysText(t *testing.T) {
	var result api.SQLResult
	err := json.Unmarshal([]byte(`{"columns": [{"name": "text"}, {"name": "n"}],
		"rows": [["=1+1", -2], ["a\n\u001b[31m", null], ["-x", ["a","b"]]]}`), &result)
	if err != nil {
		t.Fatal(err)
	}
	writes := func(format func(io.Writer, api.SQLResult) error, want ...string) {
		t.Helper()
		var out strings.Builder
		if err := format(&out, result); err != nil || out.String() != strings.Join(want, "\n")+"\n" {
			t.Errorf("%v\n%s", err, out.String())
		}
	}
	writes(Text,
		`text         n`,
		`=1+1         -2`,
		`a\n\x1b[31m  NULL`,
		`-x           ["a","b"]`)
	writes(CSV, "text,n", "'=1+1,-2", "\"a\n\x1b[31m\",", `'-x,"[""a"",""b""]"`)
	writes(JSONLines, `{"text":"=1+1","n":-2}`, `{"text":"a\n\u001b[31m","n":null}`, `{"text":"-x","n":["a","b"]}`)
}
