package ingest

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/judge"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store/rediagnosis"
	"github.com/runtrail/runtrail/internal/store/retention"
)

const (
	noticesSubject  = "runtrail.notices"
	noticesInterval = 2 * time.Second
	// noticesLast is for how long they hold once nobody repeats them.
	noticesLast = 5 * noticesInterval
)

// Notices are what the dashboard shows, and only the process that judges or deletes knows.
type Notices struct {
	// JudgeFailing means that health and findings have stopped following the runs.
	JudgeFailing bool `json:"judge_failing"`
	// Deletion is the one that the retention has announced, or nil.
	Deletion *retention.Deletion `json:"deletion"`
	// Rediagnosis is nil unless stored runs are being diagnosed again.
	Rediagnosis *rediagnosis.Progress `json:"rediagnosis"`
}

// OwnNotices returns those of this process.
func OwnNotices(j *judge.Judge, r *retention.Enforcer, again *rediagnosis.Job) func() Notices {
	return func() Notices { return Notices{j.Failing(), r.Announced(), again.Progress()} }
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

// HearNotices returns a process's own together with those of the others, for as long as the queue is open.
func HearNotices(q *queue.Queue, own func() Notices) (func() Notices, error) {
	var (
		mu                                sync.Mutex
		deletion                          *retention.Deletion
		progress                          *rediagnosis.Progress
		failingAt, deletionAt, progressAt time.Time
	)
	_, err := q.Conn().Subscribe(noticesSubject, func(message *nats.Msg) {
		var heard Notices
		_ = json.Unmarshal(message.Data, &heard) // What cannot be read says nothing.
		mu.Lock()
		defer mu.Unlock()
		if heard.JudgeFailing {
			failingAt = time.Now()
		}
		if heard.Deletion != nil {
			deletion, deletionAt = heard.Deletion, time.Now()
		}
		if heard.Rediagnosis != nil {
			progress, progressAt = heard.Rediagnosis, time.Now()
		}
	})
	return func() Notices {
		all := own()
		mu.Lock()
		defer mu.Unlock()
		all.JudgeFailing = all.JudgeFailing || time.Since(failingAt) < noticesLast
		if all.Deletion == nil && time.Since(deletionAt) < noticesLast {
			all.Deletion = deletion
		}
		if all.Rediagnosis == nil && time.Since(progressAt) < noticesLast {
			all.Rediagnosis = progress
		}
		return all
	}, err
}
