// Package openfiles shares out the files that the server may open, so that no kind of client can take those of the others, or of the queue.
package openfiles

import (
	"syscall"

	"github.com/runtrail/runtrail/internal/base/human"
)

// Limit is how many files the process may open.
type Limit int

// Own returns the hard limit, to which Go has raised the soft one.
func Own() Limit {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // It fails only for an unknown resource.
	return Limit(min(limit.Cur, 1<<30))
}

// Shippers is how many may be connected at once.
func (l Limit) Shippers() int { return int(l) / 2 }

// HTTP is how many of its connections may be open at once.
func (l Limit) HTTP() int { return int(l) / 4 }

// Explain says why a share is used up, and what to do about it.
func (l Limit) Explain(share int) string {
	return "the server may open only " + human.Number(int(l)) + " files, which is enough for " + human.Number(share) +
		" of them: raise its hard limit, with LimitNOFILE in its unit or with ulimit -n, and restart it"
}
