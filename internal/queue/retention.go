package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/base/human"
)

// RetentionSubject is in no stream. A shipper that deletes reports asks there which ones the server keeps.
const RetentionSubject = "runs.retention"

// ErrRetentionUntold means that the server is too old to answer, or that NATS denies the subject.
var ErrRetentionUntold = errors.New("the server does not tell its --retention: upgrade it, and with your own NATS let shippers publish on " + RetentionSubject)

// Retention is how long the server keeps runs. Zero keeps them all.
type Retention time.Duration

func (r Retention) String() string { return human.Count(int(time.Duration(r).Hours()/24), "day") }

// Expired reports whether a run that began then is not kept.
func (r Retention) Expired(started time.Time) bool {
	return r > 0 && time.Since(started) > time.Duration(r)
}

// Outlasts reports whether it keeps runs that the other does not.
func (r Retention) Outlasts(other Retention) bool { return other > 0 && (r == 0 || r > other) }

type retentionAnswer struct {
	Seconds *int64 `json:"retention_seconds"`
}

// TellRetention answers requests on [RetentionSubject] until the queue is closed.
func (q *Queue) TellRetention(r Retention) error {
	answer, _ := json.Marshal(retentionAnswer{new(int64(time.Duration(r).Seconds()))}) // It cannot fail.
	_, err := q.Conn().Subscribe(RetentionSubject, func(request *nats.Msg) { _ = request.Respond(answer) })
	return err
}

// AskRetention is the other side of [Queue.TellRetention].
func (q *Queue) AskRetention(ctx context.Context) (Retention, error) {
	ctx, cancel := q.untilInterrupted(ctx, publishTimeout)
	defer cancel()
	reply, err := q.Conn().RequestWithContext(ctx, RetentionSubject, nil)
	var answer retentionAnswer
	switch {
	case errors.Is(context.Cause(ctx), ErrDenied), err == nil && (json.Unmarshal(reply.Data, &answer) != nil || answer.Seconds == nil):
		return 0, ErrRetentionUntold
	case err != nil:
		return 0, fmt.Errorf("no runtrail serve or ingest tells its --retention: %w", err)
	}
	return Retention(time.Duration(*answer.Seconds) * time.Second), nil
}
