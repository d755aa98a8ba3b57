package shipper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// The agent keeps these beside its last report.
const (
	disabledLock = "agent_disabled.lock"
	runLock      = "agent_catalog_run.lock"
)

const (
	// watchInterval is how often to check whether the agent was disabled or enabled.
	watchInterval   = 5 * time.Second
	maxReasonLength = 500
)

// heartbeats tells the server that this host is up, and what its agent is doing, so that
// a node that stops reporting can be told from one that is gone. Heartbeats are not
// spooled: a late one would say nothing.
type heartbeats struct {
	report    *lastReport
	link      *link
	redaction redact.Rules
	every     time.Duration
}

// newHeartbeats returns nil unless the shipper is on a node, and is to send heartbeats.
func newHeartbeats(config Config, sources []source, link *link) *heartbeats {
	if report, onNode := sources[len(sources)-1].(*lastReport); onNode && config.Heartbeat > 0 {
		return &heartbeats{report: report, link: link, redaction: config.Redaction, every: config.Heartbeat}
	}
	return nil
}

// sendOnce is for --once, which cannot promise a next heartbeat.
func (h *heartbeats) sendOnce(ctx context.Context) error {
	beat, err := h.read()
	if err != nil {
		return err
	}
	beat.EverySeconds = 0
	return h.send(ctx, beat)
}

func (h *heartbeats) follow(ctx context.Context) {
	var last run.Heartbeat
	for {
		// Errors are dropped, since the collector and the sender log the same ones.
		if now, err := h.read(); err == nil {
			changed := now.Disabled != last.Disabled || now.DisabledReason != last.DisabledReason
			// time.Since is monotonic, so setting the node's clock does not delay a heartbeat.
			if (changed || time.Since(last.SentAt) >= h.every) && h.send(ctx, now) == nil {
				last = now
			}
		}
		if !pace.Sleep(ctx, min(watchInterval, h.every)) {
			return
		}
	}
}

func (h *heartbeats) read() (run.Heartbeat, error) {
	report, err := h.report.find()
	if err != nil {
		return run.Heartbeat{}, err
	}
	certname := h.report.certname()
	if certname == "" {
		return run.Heartbeat{}, errors.New("no report has named the node")
	}
	beat := run.Heartbeat{Certname: certname, SentAt: time.Now(), EverySeconds: uint32((h.every + time.Second - 1) / time.Second)}
	state := filepath.Dir(report.path)
	if lock, err := os.Stat(filepath.Join(state, runLock)); err == nil {
		beat.RunningSeconds = uint32(max(0, time.Since(lock.ModTime()).Seconds()))
	}
	if content, err := os.ReadFile(filepath.Join(state, disabledLock)); !errors.Is(err, fs.ErrNotExist) {
		var lock struct {
			Message string `json:"disabled_message"`
		}
		_ = json.Unmarshal(content, &lock) // The agent obeys the file, whatever is in it.
		beat.Disabled, beat.DisabledReason = true, fmt.Sprintf("%.*s", maxReasonLength, h.redaction.Text(lock.Message))
		if info, err := os.Stat(filepath.Join(state, disabledLock)); err == nil {
			beat.DisabledAt = run.KnownTime(info.ModTime())
		}
	}
	return beat, nil
}

func (h *heartbeats) send(ctx context.Context, beat run.Heartbeat) error {
	return h.link.sendNow(ctx, queue.Record{Heartbeat: &beat})
}
