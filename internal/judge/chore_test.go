package judge

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

func TestAChoreIsNotDoneWithWhatWaitsOrIsInHandOrHasFailed(t *testing.T) {
	now := time.Now()
	stored, failure := now.Add(-time.Hour), errors.New("no store")
	c := &chore{passing: new(sync.Mutex)}
	expect := func(when string, want time.Time) {
		t.Helper()
		if got := c.doneUntil(now); !got.Equal(want) {
			t.Errorf("%s it is done until %v, want %v", when, got, want)
		}
	}
	c.work = func(context.Context, news) error {
		expect("during a pass", stored)
		return failure
	}
	c.note(news{stored, stored})
	c.note(news{now, now})
	expect("before a pass", stored)
	if _, err := c.pass(t.Context()); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	expect("after a failure", stored)
	failure = nil
	if _, err := c.pass(t.Context()); err != nil {
		t.Error(err)
	}
	expect("after a pass", now)
}
