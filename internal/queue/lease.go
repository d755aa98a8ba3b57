package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/base/pace"
)

const (
	// RenewInterval is how often a [Lease] is renewed by its holder, and tried for by the others.
	RenewInterval = time.Second
	// LeaseLapse is how many tries in a row must find a lease not renewed, before another process takes it.
	// Counting tries needs no common clock, and a try that fails starts the count again, so the holder outlasts an outage of NATS.
	LeaseLapse = 15

	leaseKey     = "lease"
	leaseTimeout = 5 * time.Second
)

// Bucket is a key-value store in NATS.
type Bucket struct {
	Queue             *Queue
	Name, Description string
	MaxBytes          int64
}

// Open creates it if need be, since NATS can come back from a restart without it.
func (b Bucket) Open(ctx context.Context) (jetstream.KeyValue, error) {
	found, err := b.Queue.KeyValue(ctx, b.Name)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return found, err
	}
	return b.Queue.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: b.Name, Description: b.Description, MaxBytes: b.MaxBytes, Replicas: b.Queue.Replicas})
}

// Stream names the one that holds it.
func (b Bucket) Stream() string { return "KV_" + b.Name }

// Prepare creates it, and gives it the queue's number of replicas.
func (b Bucket) Prepare(ctx context.Context) error {
	if _, err := b.Open(ctx); err != nil {
		return err
	}
	return b.Queue.Replicate(ctx, b.Stream())
}

// Lease picks, among the processes on one queue, the one that does a job.
type Lease struct {
	bucket Bucket
	id     string
	held   atomic.Bool
	// revision is the lease's as this process last saw it, and unrenewed counts the tries that found it so.
	revision  uint64
	unrenewed int
}

// NewLease returns one that is kept in the bucket.
func NewLease(bucket Bucket) *Lease { return &Lease{bucket: bucket, id: rand.Text()} }

// Held reports whether the last claim succeeded.
func (l *Lease) Held() bool { return l.held.Load() }

// Claim takes or renews the lease, unless another process has it. After an error, nobody can tell who has it.
func (l *Lease) Claim(ctx context.Context) (holds bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	defer func() { l.held.Store(holds) }()
	var entry jetstream.KeyValueEntry
	values, err := l.bucket.Open(ctx)
	if err == nil {
		entry, err = values.Get(ctx, leaseKey)
	}
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		l.revision, err = values.Create(ctx, leaseKey, []byte(l.id))
	case err != nil:
		l.unrenewed = 0
	case string(entry.Value()) == l.id || l.hasLapsed(entry.Revision()):
		l.revision, err = values.Update(ctx, leaseKey, []byte(l.id), entry.Revision())
	default:
		return false, nil
	}
	if errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch) { // Another was quicker.
		return false, nil
	}
	return err == nil, err
}

func (l *Lease) hasLapsed(revision uint64) bool {
	if revision != l.revision {
		l.revision, l.unrenewed = revision, 0
	}
	l.unrenewed++
	return l.unrenewed > LeaseLapse
}

// Hold runs the job, and renews the lease meanwhile. The job's context ends once another
// process has the lease. It goes on while NATS is down, since nobody can take over then.
func (l *Lease) Hold(ctx context.Context, job func(context.Context)) {
	ctx, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		defer stop()
		for pace.Sleep(ctx, RenewInterval) {
			if holds, err := l.Claim(context.WithoutCancel(ctx)); !holds && err == nil {
				return
			}
		}
	})
	job(ctx)
	stop()
	renewing.Wait()
}

// Release lets another process take over at once. If it fails, the lease lapses.
func (l *Lease) Release(ctx context.Context) {
	if !l.Held() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTimeout)
	defer cancel()
	if values, err := l.bucket.Open(ctx); err == nil {
		_ = values.Delete(ctx, leaseKey, jetstream.LastRevision(l.revision))
	}
}

// WhileRewriting runs a job that changes stored runs, once no other does in any process. Otherwise
// one could store again what it had read before another scrubbed or erased it.
func (q *Queue) WhileRewriting(ctx context.Context, job func(context.Context) error) error {
	lease := NewLease(Bucket{Queue: q, Name: "RUNTRAIL_REWRITE", Description: "Which process changes Runtrail's stored runs", MaxBytes: 1 << 20})
	defer lease.Release(ctx)
	holds, err := lease.Claim(ctx)
	for !holds && err == nil && pace.Sleep(ctx, RenewInterval) {
		holds, err = lease.Claim(ctx)
	}
	if !holds {
		return fmt.Errorf("wait for the turn to change stored runs: %w", cmp.Or(err, ctx.Err()))
	}
	lease.Hold(ctx, func(ctx context.Context) { err = job(ctx) })
	return err
}
