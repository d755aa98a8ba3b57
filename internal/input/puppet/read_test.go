package puppet_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return out.Bytes()
}

func readReport(content []byte) (*run.Run, error) {
	text, err := puppet.ReadText(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	runs, err := puppet.ParseReports(text)
	if err != nil {
		return nil, err
	}
	return runs[0], nil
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
