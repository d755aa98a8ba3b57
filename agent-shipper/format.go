package shipper

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry"
)

// format is a kind of file that the shipper follows.
type format struct {
	// flag names a folder of them.
	flag       string
	extensions []string
	parse      func(path string, text []byte) ([]queue.Record, error)
	// settings is part of a ledger's name, so that the files are read again when it changes.
	settings string
}

var reportFormat = &format{
	flag: "--reports-dir", extensions: []string{".yaml"},
	parse: func(_ string, text []byte) ([]queue.Record, error) {
		runs, err := puppet.ParseReports(text)
		return queue.RunRecords(runs), err
	},
}

// storedReportsFormat keeps separate ledgers for each server when --delete-sent is on,
// so that a report which went only to a test server is sent again before it is deleted.
func storedReportsFormat(config Config) *format {
	stored := *reportFormat
	if servers, _ := config.NATS.Servers(); config.DeleteSent {
		for _, server := range servers {
			stored.settings += "\x00" + server.Host
		}
	}
	return &stored
}

func factsFormat(chosen []string) *format {
	return &format{
		flag: "--facts-dir", extensions: []string{".json", ".yaml"}, settings: "\x00" + strings.Join(chosen, ","),
		parse: func(_ string, text []byte) ([]queue.Record, error) {
			facts, err := puppet.ParseFacts(text)
			if err != nil {
				return nil, err
			}
			labels := facts.Labels(chosen)
			return []queue.Record{{Labels: labels}}, labels.Validate()
		},
	}
}

// takes leaves out the temporary files that Puppet writes beside the others.
func (f *format) takes(name string) bool {
	return slices.Contains(f.extensions, filepath.Ext(strings.TrimSuffix(name, ".gz"))) && !strings.HasPrefix(name, ".")
}

// encode begins the trace that follows the file's records to the store.
func (f *format) encode(ctx context.Context, path string, redaction redact.Rules) (batch queue.Batch, err error) {
	name, attributes := queue.Operation("create", "")
	ctx, span := telemetry.Tracer.Start(ctx, name, attributes, trace.WithSpanKind(trace.SpanKindProducer), trace.WithAttributes(semconv.FilePath(path)))
	defer func() { telemetry.End(span, redaction.Error(err)) }()
	text, err := puppet.ReadFileText(path)
	if err != nil {
		return nil, err
	}
	records, err := f.parse(path, text)
	if err != nil {
		return nil, err
	}
	redaction.Apply(records)
	span.SetAttributes(records[0].Attributes()...)
	return queue.Encode(queue.Traced(ctx, records)...)
}
