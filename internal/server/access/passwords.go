package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"

	"github.com/runtrail/runtrail/internal/base/reload"
)

// passwords is an htpasswd file, with each name's hash.
type passwords struct {
	*reload.Files[file[string]]
	// checking limits bcrypt to a few cores. Each file has its own, so that guessing at logins holds up no report.
	checking *semaphore.Weighted

	// proven maps a bcrypt hash to the salted SHA-256 of the password that matched it, to spare each request a bcrypt.
	proven sync.Map
	salt   string
}

func followPasswords(flag, path string, log *slog.Logger) (p *passwords, err error) {
	p = &passwords{checking: semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/4))), salt: rand.Text()}
	p.Files, err = follow(flag, path, parseHash, log)
	return p, err
}

func parseHash(rest string) (string, error) {
	hash, _, _ := strings.Cut(rest, ":") // A comment may follow.
	if _, err := bcrypt.Cost([]byte(hash)); err != nil {
		return "", errors.New("its password is not hashed with bcrypt: set it again with htpasswd -B")
	}
	return hash, nil
}

func (p *passwords) check(ctx context.Context, name, password string) bool {
	hashes := p.Current().entries
	hash, known := hashes[name]
	quick := sha256.Sum256([]byte(p.salt + password))
	hasPassed := func() bool {
		proof, _ := p.proven.Load(hash)
		return known && proof == quick
	}
	if hasPassed() {
		return true
	}
	if p.checking.Acquire(ctx, 1) != nil {
		return false
	}
	defer p.checking.Release(1)
	if hasPassed() { // Another request of the same page may have just checked it.
		return true
	}
	if !known { // Check against another user's hash, so that the time taken does not tell which names exist.
		for _, hash = range hashes {
			break
		}
	}
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) != nil || !known {
		return false
	}
	p.proven.Store(hash, quick)
	return true
}
