package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"

	"github.com/runtrail/runtrail/internal/puppet"
)

// passwords is an htpasswd file.
type passwords struct {
	hashes map[string][]byte
	// decoy is checked for an unknown name, so that the time taken does not tell which exist.
	decoy []byte
	// checking keeps guesses from taking every core. Each file has its own, so that they hold up no report.
	checking *semaphore.Weighted

	// proven has a quick hash of each password that has passed, since every request carries it.
	proven sync.Map
	salt   string
}

func readPasswords(path string) (*passwords, error) {
	p := &passwords{hashes: map[string][]byte{}, checking: semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/4))), salt: rand.Text()}
	return p, readEntries(path, func(name, rest string) error {
		hash, _, _ := strings.Cut(rest, ":") // A comment may follow.
		if _, err := bcrypt.Cost([]byte(hash)); err != nil {
			return errors.New("its password is not hashed with bcrypt: set it again with htpasswd -B")
		}
		p.hashes[name], p.decoy = []byte(hash), []byte(hash)
		return nil
	})
}

func (p *passwords) check(ctx context.Context, name, password string) bool {
	if p == nil {
		return false
	}
	quick := sha256.Sum256([]byte(p.salt + name + ":" + password))
	if _, passed := p.proven.Load(quick); passed {
		return true
	}
	if p.checking.Acquire(ctx, 1) != nil {
		return false
	}
	defer p.checking.Release(1)
	if _, passed := p.proven.Load(quick); passed { // A page's requests come together.
		return true
	}
	hash, known := p.hashes[name]
	if !known {
		hash = p.decoy
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(password)) != nil || !known {
		return false
	}
	p.proven.Store(quick, true)
	return true
}

// readEntries reads lines of NAME:REST. Its errors do not quote them.
func readEntries(path string, take func(name, rest string) error) error {
	text, err := puppet.ReadFileText(path)
	if err != nil && !errors.Is(err, puppet.ErrEmpty) { // Taking the last name out must shut that one out too.
		return err
	}
	seen := map[string]bool{}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		switch name, rest, found := strings.Cut(line, ":"); {
		case !found || name == "":
			err = errors.New("expected a name and a colon")
		case seen[name]:
			err = errors.New("an earlier line has the same name")
		default:
			seen[name], err = true, take(name, rest)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return nil
}
