package access

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/runtrail/runtrail/internal/base/reload"
	"github.com/runtrail/runtrail/internal/input/puppet"
)

// file is a file of credentials. Reading it again never fails and never keeps an old entry,
// so that a mistake on one line cannot keep a removed user or token in force.
type file[Entry any] struct {
	// entries has the sound lines, by name.
	entries  map[string]Entry
	mistakes []error
}

// readFile reads lines of NAME:REST. Its mistakes do not quote what follows a name.
func readFile[Entry any](path string, parse func(rest string) (Entry, error)) file[Entry] {
	f := file[Entry]{entries: map[string]Entry{}}
	text, err := puppet.ReadFileText(path)
	if err != nil && !errors.Is(err, puppet.ErrEmpty) {
		f.mistakes = []error{fmt.Errorf("%w, so it lets nobody in", err)}
		return f
	}
	seen := map[string]bool{}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		name, rest, found := strings.Cut(line, ":")
		entry, err := parse(rest)
		switch {
		case !found || name == "":
			err = errors.New("expected a name and a colon")
		case seen[name]:
			delete(f.entries, name)
			err = fmt.Errorf("%q is shut out: an earlier line has the same name", name)
		case err != nil:
			err = fmt.Errorf("%q is shut out: %w", name, err)
		default:
			f.entries[name] = entry
		}
		if seen[name] = true; err != nil {
			f.mistakes = append(f.mistakes, fmt.Errorf("%s:%d: %w", path, i+1, err))
		}
	}
	return f
}

// follow has no entries for an empty path. It fails only for a file that has nothing but mistakes
// at the start. Other mistakes are logged, so that a restart does not shut out the good lines.
func follow[Entry any](flag, path string, parse func(string) (Entry, error), log *slog.Logger) (*reload.Files[file[Entry]], error) {
	starting := true
	return reload.Open(log, "the credentials", func() (f file[Entry], err error) {
		if path == "" {
			return f, nil
		}
		f = readFile(path, parse)
		for i, mistake := range f.mistakes {
			f.mistakes[i] = fmt.Errorf("%s: %w", flag, mistake)
		}
		if starting && len(f.entries) == 0 && len(f.mistakes) > 0 {
			return f, errors.Join(f.mistakes...)
		}
		starting = false
		for _, mistake := range f.mistakes {
			log.Error("a file of credentials has a mistake", "error", mistake)
		}
		return f, nil
	}, path)
}
