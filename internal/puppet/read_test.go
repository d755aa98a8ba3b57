package puppet_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/runtrail/runtrail/internal/puppet"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/samples"
)

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return out.Bytes()
}

// asPeopleSaveIt returns the text in each form that must read like the clean one.
func asPeopleSaveIt(t *testing.T, text []byte) map[string][]byte {
	t.Helper()
	crlf := bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	if err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{
		"gzip":             gzipped(text),
		"CRLF":             crlf,
		"byte-order mark":  append([]byte("\uFEFF"), text...),
		"PowerShell":       utf16,
		"blank lines":      append([]byte("\n\n"), text...),
		"prompt":           append([]byte("[root@web01 ~]# cat saved\n"), text...),
		"no final newline": bytes.TrimRight(text, "\n"),
	}
}

func readReport(content []byte) (*run.Run, error) {
	text, err := puppet.ReadText(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return puppet.ParseReport(text)
}

func TestASavedReportReadsLikeACleanOne(t *testing.T) {
	want := samples.Report(t, "awkward-text.yaml.gz")
	for form, content := range asPeopleSaveIt(t, samples.Text(t, "reports/awkward-text.yaml.gz")) {
		got, err := readReport(content)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	report := samples.Text(t, "reports/changed.yaml")
	damaged := gzipped(report)
	damaged[len(damaged)-6]++
	refused := func(content []byte, want string) {
		t.Helper()
		if _, err := readReport(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(nil, "it is empty")
	refused([]byte(" \n\n"), "it is empty")
	refused([]byte("ntp::servers: [a, b]\n"), "not a Puppet report")
	refused([]byte("\x89PNG\r\n\x1a\n\x00\x00"), "not a Puppet report")
	refused(report[:2000], "cut off")
	refused(gzipped(report)[:500], "cut off")
	refused(damaged, "damaged")
	refused(bytes.Replace(report, []byte("host: web01.example.test"), []byte("host:"), 1), "names no node")
	refused(bytes.Replace(report, []byte(".778680821+00:00"), nil, 1), "not a time with a zone")
}

func TestTheSizeLimitCountsUnzippedBytes(t *testing.T) {
	megabyte := gzipped(make([]byte, 1<<20))
	var members []io.Reader
	for range puppet.MaxSize>>20 + 1 {
		members = append(members, bytes.NewReader(megabyte))
	}
	if _, err := puppet.ReadText(io.MultiReader(members...)); !errors.Is(err, puppet.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
