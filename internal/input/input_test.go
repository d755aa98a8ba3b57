package input_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func read(content []byte) input.Content {
	return slices.Collect(input.Read(input.Find([]string{input.Stdin}), bytes.NewReader(content), agentlog.Clock{}))[0].Content
}

func counts(c input.Content) string {
	return fmt.Sprintf("%d runs, %d logged, %d facts, %d lookups, %v", len(c.Runs), len(c.LogRuns), len(c.Facts), len(c.Lookups), c.Problems)
}

func TestAnInputIsKnownByItsContent(t *testing.T) {
	holds := func(want string, patterns ...string) {
		t.Helper()
		for _, name := range samples.Names(t, patterns...) {
			if got := counts(read(samples.Text(t, name))); got != want {
				t.Errorf("%s holds %s", name, got)
			}
		}
	}
	holds("1 runs, 0 logged, 0 facts, 0 lookups, []", "reports/*", "dialects/*", "forms/upload.json", "forms/summary.yaml")
	holds("0 runs, 1 logged, 0 facts, 0 lookups, []", "forms/*log*")
	holds("0 runs, 0 logged, 1 facts, 0 lookups, []", "forms/facts.json")
	holds("0 runs, 0 logged, 0 facts, 1 lookups, []", "lookups/*", "pastes/*lookup*")
}

func TestAForeignFileIsNoInput(t *testing.T) {
	for _, text := range []string{"ntp::servers: [a, b]\n", `{"name": "puppetlabs-ntp"}`, "\x89PNG\r\n\x1a\n\x00\x00", "Error: no space left on device\n"} {
		if got := counts(read([]byte(text))); !strings.HasPrefix(got, "0 runs, 0 logged, 0 facts, 0 lookups, [it is nothing that Runtrail reads") {
			t.Errorf("%q holds %s", text, got)
		}
	}
}

func TestADamagedRecordIsNamedAndTheRestIsRead(t *testing.T) {
	holds := func(text, problems string) {
		t.Helper()
		if got := counts(read([]byte(text))); !strings.HasPrefix(got, "0 runs, 1 logged, 0 facts, 0 lookups, "+problems) {
			t.Errorf("got %s, want %s", got, problems)
		}
	}
	const applied = "Applied catalog in 1.00 seconds"
	holds(strings.Replace(string(samples.Text(t, "forms/logdest.jsonl")), "node definition", "\n", 1), "[line 1 is cut off or damaged JSON (1 in all)")
	holds(strings.Replace(string(samples.Text(t, "forms/logdest.json")), "node definition", "\n", 1), "[line 2 is cut off")
	holds(`{"SYSLOG_IDENTIFIER":"puppet-agent","MESSAGE":"`+applied+`"}`+"\n"+`{"_PID":"7","MESS`, "[line 2 is cut off")
	holds(`{"log":"Warn`+"\n"+`{"log":"Notice: `+applied+`"}`+"\n"+`{"lo`, "[line 1 is cut off or damaged JSON (2 in all)")
	holds("Warning: the server said\n"+`{"message":"Not`+"\n"+`Found"}`+"\nNotice: "+applied, "[]")
}

// asPeopleSaveIt returns the text in each form that must read like the clean one.
func asPeopleSaveIt(t *testing.T, text []byte) map[string][]byte {
	t.Helper()
	crlf := bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	if err != nil {
		t.Fatal(err)
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(text)
	_ = writer.Close()
	return map[string][]byte{
		"gzip":             zipped.Bytes(),
		"CRLF":             crlf,
		"CRLF twice":       bytes.ReplaceAll(crlf, []byte("\n"), []byte("\r\n")),
		"CR":               bytes.ReplaceAll(text, []byte("\n"), []byte("\r")),
		"byte-order mark":  append([]byte("\uFEFF"), text...),
		"PowerShell":       utf16,
		"blank lines":      append([]byte("\n\n"), text...),
		"prompts":          fmt.Appendf(nil, "[root@jump ~]# cat saved\n%s\n[root@jump ~]# ", text),
		"a ticket's fence": fmt.Appendf(nil, "```\n%s\n```\n", text),
		"no final newline": bytes.TrimRight(text, "\n"),
	}
}

func TestASavedFileReadsLikeACleanOne(t *testing.T) {
	spell := func(content []byte) string {
		c := read(content)
		spelt, _ := json.MarshalIndent(c, "", " ")
		return counts(c) + string(spelt)
	}
	for _, name := range samples.Names(t, "reports/awkward-text.yaml.gz", "dialects/*", "forms/*", "lookups/*", "pastes/*") {
		text := samples.Text(t, name)
		for form, content := range asPeopleSaveIt(t, text) {
			if diff := cmp.Diff(spell(text), spell(content)); diff != "" {
				t.Errorf("%s with %s (-clean +saved):\n%s", name, form, diff)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	samples.Seed(f, "dialects/*", "forms/*", "lookups/good.*", "pastes/*")
	f.Fuzz(func(t *testing.T, content []byte) {
		if c := read(content); len(c.Runs)+len(c.LogRuns)+len(c.Facts)+len(c.Lookups)+len(c.Problems) == 0 {
			t.Error("it was neither read nor refused")
		}
	})
}
