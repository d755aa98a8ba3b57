package ingest

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/judge"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store/retention"
)

const (
	noticesSubject  = "runtrail.notices"
	noticesInterval = 2 * time.Second
	// noticesLast is for how long they hold once nobody repeats them.
	noticesLast = 5 * noticesInterval
)

// Notices are what the dashboard shows, and only a process that ingests knows.
type Notices struct {
	// JudgeFailing means that health and findings have stopped following the runs.
	JudgeFailing bool `json:"judge_failing"`
	// Deletion is the one that the retention has announced, or nil.
	Deletion *retention.Deletion `json:"deletion"`
}

// OwnNotices returns those of this process.
func OwnNotices(j *judge.Judge, r *retention.Enforcer) func() Notices {
	return func() Notices { return Notices{j.Failing(), r.Announced()} }
}

// RepeatNotices tells other processes of them while there are any, until ctx ends.
func RepeatNotices(ctx context.Context, q *queue.Queue, own func() Notices) {
	for pace.Sleep(ctx, noticesInterval) {
		if notices := own(); notices != (Notices{}) {
			message, _ := json.Marshal(notices)           // It cannot fail.
			_ = q.Conn().Publish(noticesSubject, message) // The next one makes up for it.
		}
	}
}

// HearNotices returns those of other processes, for as long as the queue is open.
func HearNotices(q *queue.Queue) (func() Notices, error) {
	type heard struct {
		Notices
		at time.Time
	}
	var last atomic.Pointer[heard]
	_, err := q.Conn().Subscribe(noticesSubject, func(message *nats.Msg) {
		if now := (heard{at: time.Now()}); json.Unmarshal(message.Data, &now.Notices) == nil {
			last.Store(&now)
		}
	})
	return func() Notices {
		if h := last.Load(); h != nil && time.Since(h.at) < noticesLast {
			return h.Notices
		}
		return Notices{}
	}, err
}
