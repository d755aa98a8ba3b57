package judge

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/queue"
)

// This file lets any process wait for the one that judges. The asker repeats its request until it is answered
// as done, so that it finds the next judge if this one stops.

const (
	finishSubject = "runtrail.judge"
	// answerWait is how long the judge holds a request before it answers that it is not done yet.
	answerWait = 2 * time.Second
	// judgeWait outlasts a change of judges.
	judgeWait = 45 * time.Second
)

type finishRequest struct {
	ID    string    `json:"id"`
	Since time.Time `json:"since"`
}

type finishAnswer struct {
	Done  bool   `json:"done"`
	Error string `json:"error"`
}

// Finish returns once all that is stored by now has been judged. It also has the sums and the findings about
// the fleet worked out again from since on, for a change that leaves no new row, such as an erasure.
func (j *Judge) Finish(ctx context.Context, since time.Time) error {
	request, _ := json.Marshal(finishRequest{rand.Text(), since}) // It cannot fail.
	for heard := time.Now(); ; {
		var answer finishAnswer
		soon, cancel := context.WithTimeout(ctx, 3*answerWait)
		reply, err := j.queue.Conn().RequestWithContext(soon, finishSubject, request)
		if cancel(); err == nil {
			heard, err = time.Now(), json.Unmarshal(reply.Data, &answer)
		}
		switch {
		case answer.Error != "":
			return errors.New(answer.Error)
		case answer.Done:
			return nil
		case err != nil && time.Since(heard) > judgeWait:
			return fmt.Errorf("no runtrail serve or runtrail ingest is judging the runs: %w", err)
		case err != nil && !pace.Sleep(ctx, 100*time.Millisecond):
			return ctx.Err()
		}
	}
}

// waiters are the requests that the judge has heard, by their ids.
type waiters struct {
	arrived chan struct{}
	mu      sync.Mutex
	byID    map[string]*waiter
}

type waiter struct {
	since time.Time
	// The judge sets taken. answer is set before answered is closed.
	taken    bool
	answered chan struct{}
	answer   finishAnswer
}

func listen(ctx context.Context, q *queue.Queue) (all *waiters, stop func()) {
	all = &waiters{arrived: make(chan struct{}, 1), byID: map[string]*waiter{}}
	listening, _ := q.Conn().Subscribe(finishSubject, func(message *nats.Msg) { // It fails only once the queue is closed.
		if request := (finishRequest{}); json.Unmarshal(message.Data, &request) == nil {
			go all.find(request).respond(ctx, message)
		}
	})
	return all, func() { _ = listening.Unsubscribe() }
}

func (all *waiters) find(request finishRequest) *waiter {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID[request.ID] == nil {
		all.byID[request.ID] = &waiter{since: request.Since, answered: make(chan struct{})}
		pace.Wake(all.arrived)
	}
	return all.byID[request.ID]
}

func (w *waiter) respond(ctx context.Context, to *nats.Msg) {
	var answer finishAnswer
	select {
	case <-w.answered:
		answer = w.answer
	case <-time.After(answerWait):
	case <-ctx.Done():
	}
	reply, _ := json.Marshal(answer)
	_ = to.Respond(reply) // The asker asks again.
}

// take adds to the work what the new requests ask for, and returns the ids of all that wait.
func (all *waiters) take(pending *work) (ids []string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for id, w := range all.byID {
		if ids = append(ids, id); !w.taken {
			w.taken, pending.resumSince = true, earlier(pending.resumSince, w.since)
			pending.fleet.add(w.since)
		}
	}
	return ids
}

// answer forgets the requests. An asker who was between two tries is heard as a new one, which only costs a pass.
func (all *waiters) answer(ids []string, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, id := range ids {
		w := all.byID[id]
		if w.answer.Done = err == nil; err != nil {
			w.answer.Error = err.Error()
		}
		close(w.answered)
		delete(all.byID, id)
	}
}
