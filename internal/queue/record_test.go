package queue_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func batchOf(lines string) queue.Batch {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(lines))
	_ = writer.Close()
	return out.Bytes()
}

func TestBatchesJoinAndComeBackWhole(t *testing.T) {
	var (
		batch queue.Batch
		want  []queue.Record
	)
	for _, name := range []string{"churn.yaml.gz", "awkward-text.yaml.gz", "server-down.yaml"} {
		record := queue.Record{Version: queue.Version, Run: samples.Report(t, name)}
		encoded, err := queue.Encode(record)
		if err != nil {
			t.Fatal(err)
		}
		batch, want = append(batch, encoded...), append(want, record)
	}
	got, err := batch.Decode()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

// Shippers in the field send exactly this. If the test fails, change the code, not the text.
func TestVersion1IsStillUnderstood(t *testing.T) {
	records, err := batchOf(`{"version": 1, "from_a_later_release": true, "run": {
		"certname": "a", "started_at": "2026-01-02T03:04:05.5Z", "transaction_uuid": "t", "puppet_version": "8.10.0",
		"configuration_version": "v", "catalog_uuid": "c", "code_id": "i", "job_id": "j", "environment": "e", "status": "changed",
		"noop": true, "cached_catalog_status": "not_used", "server_used": "s:8140",
		"timings": {"total": 1.5}, "resource_counts": {"total": 9},
		"logs": [{"time": "2026-01-02T03:04:05.5Z", "level": "err", "source": "Puppet", "message": "m", "tags": ["x"], "manifest": "f:1"}],
		"resource_events": [{"time": "2026-01-02T03:04:05.5Z", "resource": "File[a]", "property": "mode", "status": "success",
			"previous": "1", "desired": "2", "message": "m", "corrective": true, "manifest": "f:2"}],
		"slowest": [{"resource": "File[a]", "seconds": 0.5}]}}`).Decode()
	at := time.Date(2026, 1, 2, 3, 4, 5, 5e8, time.UTC)
	want := []queue.Record{{Version: 1, Run: &run.Run{
		Certname: "a", StartedAt: at, TransactionUUID: "t", PuppetVersion: "8.10.0",
		ConfigurationVersion: "v", CatalogUUID: "c", CodeID: "i", JobID: "j", Environment: "e", Status: "changed",
		Noop: new(true), CachedCatalogStatus: "not_used", ServerUsed: "s:8140",
		Timings: map[string]float64{"total": 1.5}, ResourceCounts: map[string]uint32{"total": 9},
		Logs: []run.Log{{Time: at, Level: "err", Source: "Puppet", Message: "m", Tags: []string{"x"}, Manifest: "f:1"}},
		ResourceEvents: []run.ResourceEvent{{
			Time: at, Resource: "File[a]", Property: "mode", Status: "success", Previous: "1", Desired: "2", Message: "m", Corrective: true, Manifest: "f:2",
		}},
		Slowest: []run.ResourceTime{{Resource: "File[a]", Seconds: 0.5}},
	}}}
	if diff := cmp.Diff(want, records); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestVersion1sHeartbeatIsStillUnderstood(t *testing.T) {
	records, err := batchOf(`{"version": 1, "heartbeat": {"certname": "a", "sent_at": "2026-01-02T03:04:05Z",
		"every_seconds": 300, "disabled": true, "disabled_reason": "r", "running_seconds": 7}}`).Decode()
	want := []queue.Record{{Version: 1, Heartbeat: &run.Heartbeat{
		Certname: "a", SentAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), EverySeconds: 300, Disabled: true, DisabledReason: "r", RunningSeconds: 7,
	}}}
	if diff := cmp.Diff(want, records); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestABadBatchIsRefusedWhole(t *testing.T) {
	good := batchOf(`{"version": 1, "run": {"certname": "a", "started_at": "2026-01-02T03:04:05Z"}}`)
	refused := func(batch queue.Batch, want string) {
		t.Helper()
		if records, err := batch.Decode(); err == nil || records != nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %d records and %v, want %q", len(records), err, want)
		}
	}
	refused(nil, "no records")
	refused(queue.Batch("not zipped"), "cannot be unpacked")
	refused(batchOf(""), "no records")
	refused(slices.Concat(good, good[:len(good)/2]), "unexpected EOF")
	refused(slices.Concat(good, batchOf(`{"version": 1, "run": {"certname": "a"}}`)), "record 2: it has no start time")
	refused(batchOf(`{"run": {}}`), "no version")

	if _, err := batchOf(`{"version": 2, "run": "of another shape"}`).Decode(); !errors.Is(err, queue.ErrNewerVersion) {
		t.Errorf("got %v", err)
	}
}
