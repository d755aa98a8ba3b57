package puppetssl

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/runtrail/runtrail/internal/base/reload"
)

// staleAfter is long enough for a restart or an upgrade of the CA.
const staleAfter = time.Hour

// Follower keeps a server's identity current: it reloads the files, and uses the newest revocation lists that it has seen.
type Follower struct {
	found files
	// named means that --crl gave the list, which is then the only one.
	named bool
	// keptFile holds the lists across a restart. Its time is when they were last known to be current.
	keptFile string
	files    *reload.Files[*Identity]
	log      *slog.Logger

	mu sync.Mutex
	// current is onDisk with the newest lists.
	onDisk, current *Identity
	confirmedAt     time.Time
	// failure is that of the last refresh.
	failure error
}

// Follow fails without a revocation list. It only reads files: [Follower.KeepCurrent] asks the CA, and writes keptFile.
func (s Settings) Follow(keptFile string, log *slog.Logger) (*Follower, error) {
	found, err := s.find()
	if err != nil {
		return nil, err
	}
	f := &Follower{found: found, named: s.CRL != "", keptFile: keptFile, log: log}
	noList := fmt.Errorf("there is no revocation list at %s: name the CA's with --crl", found.crl)
	f.files, err = reload.Open(log, "Puppet's certificates", func() (*Identity, error) {
		id, err := found.read()
		if err == nil && f.named && len(id.lists) == 0 {
			err = noList
		}
		return id, err
	}, found.certificate, found.key, found.ca, found.crl)
	if err != nil {
		return nil, err
	}
	if f.named {
		return f, nil
	}
	for _, path := range []string{found.crl, keptFile} {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if _, err := f.adoptFile(path); err != nil {
			log.Warn("passing over a revocation list", "error", err)
		} else if info.ModTime().After(f.confirmedAt) {
			f.confirmedAt = info.ModTime()
		}
	}
	if _, _ = f.readCAFile(f.sources().files); len(f.Current().lists) == 0 {
		return nil, noList
	}
	return f, nil
}

// Current never waits for the network.
func (f *Follower) Current() *Identity {
	if f.named {
		return f.files.Current()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.merged()
}

func (f *Follower) merged() *Identity {
	if onDisk := f.files.Current(); onDisk != f.onDisk {
		before := f.current
		f.onDisk, f.current = onDisk, onDisk
		if before != nil {
			f.current = onDisk.with(before.lists)
		}
	}
	return f.current
}

// adoptFile is [Follower.adopt] for a file.
func (f *Follower) adoptFile(path string) (isLatest bool, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	return f.adopt(path, content)
}

// adopt merges in the lists that are newer. isLatest means that content has the newest known list of this host's issuer.
func (f *Follower) adopt(origin string, content []byte) (isLatest bool, err error) {
	offered, err := f.Current().parseLists(origin, content)
	if err != nil {
		return false, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current = f.merged().with(offered)
	own, held := offered[f.current.issuer()], f.current.lists[f.current.issuer()]
	return own != nil && held != nil && !isNewer(held, own), nil
}

// Stale says why a revoked node might still be let in, and how to mend that, or is nil.
func (f *Follower) Stale() error {
	f.mu.Lock()
	failure, confirmedAt := f.failure, f.confirmedAt
	f.mu.Unlock()
	if _, isMissing := errors.AsType[noSource](failure); isMissing {
		return fmt.Errorf("nothing refreshes the revocation list, so a revoked node keeps its access: %w", failure)
	}
	if failure != nil && time.Since(confirmedAt) > staleAfter {
		return fmt.Errorf("the revocation list has not been refreshed since %s, so a node revoked after that keeps its access: %w", moment(confirmedAt), failure)
	}
	for _, list := range f.Current().lists {
		if !list.NextUpdate.IsZero() && time.Now().After(list.NextUpdate) {
			return fmt.Errorf("the revocation list of %q ran out on %s, and may lack newer revocations: have that CA issue a new one",
				list.Issuer.CommonName, moment(list.NextUpdate))
		}
	}
	return nil
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
