package shipper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/runtrail/runtrail/internal/checkup"
	"github.com/runtrail/runtrail/internal/durable"
	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/redact"
	"github.com/runtrail/runtrail/internal/run"
)

// neededRoom is the largest message.
const neededRoom = 8 << 20

// Check prints a line for each step from the report to the queue, and reports whether none is broken.
// It sends no run, and can work beside a running shipper.
func Check(ctx context.Context, config Config, out io.Writer) (bool, error) {
	config.Log = slog.New(slog.DiscardHandler)
	link, err := newLink(config)
	if err != nil {
		return false, err
	}
	defer link.close()
	sources, err := newSources(config)
	if err != nil {
		return false, err
	}
	var steps []checkup.Step
	for _, source := range sources {
		steps = append(steps, source.checkStep(config))
	}
	return checkup.Walk(ctx, out, append(steps,
		checkup.Step{Name: "spool", Check: func(context.Context) (string, error) { return checkSpool(config.SpoolDir) }},
		checkup.Step{Name: "certificate", Check: link.checkCertificate},
		checkup.Step{Name: "NATS", Check: link.checkConnection},
		checkup.Step{Name: "stream", Check: func(ctx context.Context) (string, error) { return link.checkStream(ctx, config.relays()) }},
	)), nil
}

func (l *lastReport) checkStep(config Config) checkup.Step {
	return checkup.Step{Name: "report", Check: func(ctx context.Context) (string, error) {
		report, err := l.find()
		if err != nil {
			return "", err
		}
		return report.path + " can be read", withPermissionHint(checkFile(ctx, report.path, reportFormat, config.Redaction))
	}}
}

func (f *folder) checkStep(config Config) checkup.Step {
	name, isReports := strings.TrimSuffix(strings.TrimPrefix(f.format.flag, "--"), "-dir"), f.format.flag == reportFormat.flag
	return checkup.Step{Name: name, Check: func(ctx context.Context) (string, error) {
		if _, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("there is no folder %s: give %s the one that Puppet Server writes to", f.path, f.format.flag)
		}
		readable, problems := f.sample(ctx, config.Redaction)
		switch {
		case readable == "" && len(problems) > 0:
			return "", problems[0]
		case readable == "" && ctx.Err() != nil:
			return "", checkup.Note("the time ran out before a file was found in " + f.path)
		case readable == "" && isReports:
			return "", checkup.Note(f.path + " has none: if that lasts, see that Puppet Server's reports setting includes store")
		case readable == "":
			return "", checkup.Note(f.path + " has none yet")
		}
		if isReports && config.DeleteSent {
			if err := durable.CheckRoom(filepath.Dir(readable), 0); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
				return "", fmt.Errorf("--delete-sent may not write in %s: run the shipper as root, or as the user who owns the reports", filepath.Dir(readable))
			}
		}
		if len(problems) > 0 {
			return "", checkup.Note(fmt.Sprintf("%s can be read, but not %s, the first of them: %v", readable, human.Count(len(problems), "other path"), problems[0]))
		}
		if ctx.Err() != nil {
			return "", checkup.Note(readable + " can be read, but the time ran out before every folder was tried")
		}
		return readable + " can be read", nil
	}}
}

// sample reads files until one is sound, and then opens one in each other folder: a tree can have millions.
func (f *folder) sample(ctx context.Context, redaction redact.Rules) (readable string, problems []error) {
	passed := map[string]bool{}
	_ = filepath.WalkDir(f.path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && f.format.takes(entry.Name()) && !passed[filepath.Dir(path)] {
			if readable != "" {
				err = checkOpens(path)
			} else if err = checkFile(ctx, path, f.format, redaction); err == nil {
				readable = path
			}
			passed[filepath.Dir(path)] = err == nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, withPermissionHint(err))
		}
		return ctx.Err()
	})
	return readable, problems
}

func checkOpens(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

func checkFile(ctx context.Context, path string, format *format, redaction redact.Rules) error {
	_, err := format.encode(ctx, path, redaction)
	if _, fromSystem := errors.AsType[*fs.PathError](err); fromSystem || err == nil {
		return err
	}
	return fmt.Errorf("%s: %s; name the files that Puppet writes", path, redaction.Text(err.Error()))
}

func checkSpool(dir string) (string, error) {
	if err := durable.Examine(dir, spoolVersion, neededRoom); errors.Is(err, durable.ErrOtherVersion) {
		return "", err
	} else if err != nil {
		return "", fmt.Errorf("%w; free some space, or choose a folder that this user can write with --spool", err)
	}
	s := &spool{dir: dir}
	for path, reason := range s.setAsideReasons() {
		return "", checkup.Note(fmt.Sprintf("%s is set aside (%s): %s", path, reason, setAsideAdvice))
	}
	waiting, _ := s.waiting() // It may not exist yet.
	return fmt.Sprintf("%s has room, and %s to send", dir, human.Count(len(waiting), "file")), nil
}

func (l *link) checkCertificate(context.Context) (string, error) {
	if l.ssl == nil {
		return "Puppet's is not in use", nil
	}
	identity, err := l.ssl.Read()
	if err != nil {
		return "", err
	}
	return identity.Describe()
}

func (l *link) checkConnection(ctx context.Context) (string, error) {
	q, _, err := l.connect(ctx)
	if err != nil {
		return "", err
	}
	return "connected to " + q.Conn().ConnectedAddr(), nil
}

// checkStream sends the word of a shipper with no spool and no trouble, which shows nowhere.
func (l *link) checkStream(ctx context.Context, relays bool) (string, error) {
	node, whose := hostName(), "this node's"
	probe, err := queue.Encode(queue.Record{Shipper: &run.Shipper{Certname: node, SentAt: time.Now()}})
	if err != nil {
		return "", err
	}
	if relays {
		node, whose = "", "any node's"
	}
	return fmt.Sprintf("it takes %s runs from here; runtrail doctor, on the server, has the rest of the way", whose), l.send(ctx, node, probe)
}
