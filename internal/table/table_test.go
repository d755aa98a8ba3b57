package table

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/api"
)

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
