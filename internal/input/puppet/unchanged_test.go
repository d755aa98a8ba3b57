package puppet

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var statusesLine = resourceList.heading

// sameAsLibrary returns how many resources the library was spared.
func sameAsLibrary(t *testing.T, document []byte) (spared int) {
	t.Helper()
	told := func(parsed *report, err error) any {
		if err != nil {
			return err.Error()
		}
		read := parsed.document()
		return []any{read.Run, fmt.Sprint(read.Err, parsed.checkWhole())}
	}
	want := told(loadYAML[report](document))
	for _, size := range []int{1, pieceSize} {
		if diff := cmp.Diff(want, told(loadReport(document, size))); diff != "" {
			t.Fatalf("(-the library +in pieces of %d):\n%s\nof\n%.20000s", size, diff, document)
		}
	}
	if loadInPieces(document, 1) != nil {
		resourceList.cutOut(document, 1, func(text []byte) int {
			_, length := readUnchanged(text)
			spared += min(length, 1)
			return length
		})
	}
	return spared
}

func quietReport(t testing.TB) []byte {
	document, err := ReadFileText("../../../testdata/reports/quiet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// YAML_REPORTS can name a folder with more of them.
func TestEveryReportReadsAsWithTheLibraryAlone(t *testing.T) {
	var reports, taken, resources int
	for _, dir := range []string{"../../../testdata", os.Getenv("YAML_REPORTS")} {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if document, _ := ReadFileText(path); bytes.Contains(document, []byte(statusesLine)) {
				reports, taken, resources = reports+1, taken+sameAsLibrary(t, document), resources+bytes.Count(document, []byte("\n    events: []"))
			}
			return nil
		})
	}
	if t.Logf("%d of %d unchanged resources in %d reports were taken out", taken, resources, reports); taken < resources/2 || taken == 0 {
		t.Error("too few")
	}
}

// oddities are what could make a line mean something else than it seems to.
var oddities = []string{
	" ", "  ", "    ", "\n", "\n\n", "\t", ":", ": ", " #", "#", "- ", "? ", "'", `"`, `\`, "|", ">", "[", "]", "{", "}", ",", "&a ", "*a", "!x ", "<<: ", "é", "\u0085", "\x00",
	"---\n", "...\n", "    events: []\n", "    events:\n    - status: x\n", "    evaluation_time: 9\n", "    evaluation_time:\n", "    - 7\n", "      more\n",
	"  File[/srv/app/conf]:\n", "  Exec[a]: {}\n", "resource_statuses:\n", statusTag, "logs:\n", "- message: a\n", "host: b\n",
}

func TestADamagedReportReadsAsWithTheLibraryAlone(t *testing.T) {
	random, whole := rand.New(rand.NewPCG(20, 0)), string(quietReport(t))
	head, statuses, _ := strings.Cut(whole, statusesLine)
	head, _, _ = strings.Cut(head, "metrics:")
	head += "metrics: {}" + statusesLine
	for range 1000 {
		lines := slices.Collect(strings.Lines(head + statuses))
		for range 1 + random.IntN(3) {
			i, oddity := random.IntN(len(lines)), oddities[random.IntN(len(oddities))]
			at := []int{0, random.IntN(len(lines[i]) + 1), strings.Index(lines[i], ": ") + 1, max(0, len(lines[i])-1)}[random.IntN(4)]
			lines[i] = []string{lines[i][:at] + oddity + lines[i][at:], lines[i][:at] + oddity + "\n", lines[random.IntN(len(lines))], ""}[random.IntN(7)%4]
		}
		sameAsLibrary(t, []byte(strings.Join(lines, "")))
	}
	sameAsLibrary(t, []byte(strings.Replace(head, statusesLine, "\nserver_used: '"+statusesLine, 1)+strings.ReplaceAll(statuses, "'", "")+"'\n"))
}

func FuzzPiecesReadAsTheWhole(f *testing.F) {
	resource := func(name string) string {
		return "  File[" + name + "]:\n    title: \"a\"\n    tags:\n    - b\n    evaluation_time: 0." + name + "\n    events: []\n"
	}
	for _, oddity := range oddities {
		f.Add([]byte("host: a\ntime: 2026-01-02T03:04:05Z" + statusesLine + resource("1") + resource("2") + oddity + resource("3") + resource("4") + "status: changed\n"))
		f.Add([]byte("host: a\ntime: 2026-01-02T03:04:05Z\nlogs:\n- message: a\n- message: b\n" + oddity + "- message: c" + statusesLine + resource("1") + resource("2") + "status: changed\n"))
	}
	f.Fuzz(func(t *testing.T, document []byte) { sameAsLibrary(t, document) })
}

func BenchmarkReadingYAML(b *testing.B) {
	head, rest, _ := bytes.Cut(quietReport(b), []byte(statusesLine))
	first := rest[:bytes.Index(rest, []byte("\n  File["))+1]
	document := slices.Concat(head, []byte(statusesLine))
	for i := range 300 {
		document = append(document, bytes.ReplaceAll(first, []byte("/conf"), fmt.Append(nil, "/", i))...)
	}
	document = append(document, rest...)
	b.SetBytes(int64(len(document)))
	b.ReportAllocs()
	for b.Loop() {
		text, _ := Text(document)
		if _, err := ParseReports(text); err != nil {
			b.Fatal(err)
		}
	}
}
