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

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// neededRoom is the free space that the spool needs: enough for the largest message.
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
	var steps []cli.Step
	for _, source := range sources {
		steps = append(steps, source.checkStep(config))
	}
	steps = append(steps,
		cli.Step{Name: "spool", Check: func(context.Context) (string, error) { return checkSpool(config.SpoolDir) }},
		cli.Step{Name: "certificate", Check: link.checkCertificate},
		cli.Step{Name: "NATS", Check: link.checkConnection},
		cli.Step{Name: "stream", Check: func(ctx context.Context) (string, error) { return link.checkStream(ctx, config.relays()) }},
	)
	if config.DeleteSent {
		steps = append(steps, cli.Step{Name: "retention", Check: link.checkRetention})
	}
	return cli.Checkup(ctx, out, steps), nil
}

func (l *lastReport) checkStep(config Config) cli.Step {
	return cli.Step{Name: "report", Check: func(ctx context.Context) (string, error) {
		if err := l.whyNoReports(config.PuppetLayouts); err != nil {
			return "", err
		}
		report, err := l.find()
		if err != nil {
			return "", err
		}
		return report.path + " can be read", withPermissionHint(checkFile(ctx, report.path, reportFormat, config.Redaction))
	}}
}

func (f *folder) checkStep(config Config) cli.Step {
	return cli.Step{Name: "reports", Check: func(ctx context.Context) (string, error) {
		conf, _ := puppetconf.ForReportDir(config.PuppetLayouts, f.path)
		if conf != nil {
			if err := conf.CheckStoresIn(f.path); err != nil {
				return "", err
			}
		}
		readable, err := f.check(ctx, config.Redaction)
		if errors.Is(err, errNoFiles) {
			return "", cli.Note(withReportsHint(f.path+" has no report", conf).Error())
		} else if errors.Is(err, errNoFolder) && conf != nil {
			return "", withReportsHint("there is no folder "+f.path, conf)
		}
		if readable != "" && config.DeleteSent {
			if err := durable.CheckRoom(filepath.Dir(readable), 0); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
				return "", fmt.Errorf("--delete-sent may not write in %s: run the shipper as root, or as the user who owns the reports", filepath.Dir(readable))
			}
		}
		if err == nil && time.Since(lastChangeIn(f.path)) > quietAfter {
			return "", cli.Note(withReportsHint(f.path+" has only old reports", conf).Error())
		}
		return readable + " can be read", err
	}}
}

// lastChangeIn looks no deeper than the nodes' folders, whose times are those of their last reports.
func lastChangeIn(dir string) (last time.Time) {
	entries, _ := os.ReadDir(dir) // It has just been read.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

func (places factsFolders) checkStep(config Config) cli.Step {
	return cli.Step{Name: "facts", Check: func(ctx context.Context) (string, error) {
		var found []string
		for _, place := range places.present() {
			if readable, err := place.check(ctx, config.Redaction); err == nil {
				found = append(found, readable)
			} else if !errors.Is(err, errNoFiles) {
				return "", err
			}
		}
		if len(found) == 0 {
			return "", cli.Note(places[0].path + " has none yet")
		}
		return strings.Join(found, " and ") + " can be read", nil
	}}
}

var (
	errNoFolder = errors.New("there is no folder")
	errNoFiles  = errors.New("it has no files")
)

// check returns a file that can be read, if there is one, even when the error is a note.
func (f *folder) check(ctx context.Context, redaction redact.Rules) (string, error) {
	if f.isMissing() {
		return "", fmt.Errorf("%w %s: give %s the one that Puppet Server writes to", errNoFolder, f.path, f.format.flag)
	}
	switch readable, problems := f.sample(ctx, redaction); {
	case readable == "" && len(problems) > 0:
		return "", problems[0]
	case readable == "" && ctx.Err() != nil:
		return "", cli.Note("the time ran out before a file was found in " + f.path)
	case readable == "":
		return "", errNoFiles
	case len(problems) > 0:
		return readable, cli.Note(fmt.Sprintf("%s can be read, but not %s, the first of them: %v", readable, human.Count(len(problems), "other path"), problems[0]))
	case ctx.Err() != nil:
		return readable, cli.Note(readable + " can be read, but the time ran out before every folder was tried")
	default:
		return readable, nil
	}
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
		return "", cli.Note(fmt.Sprintf("%s is set aside (%s): %s", path, reason, setAsideAdvice))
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

// checkStream proves that it may publish, with an empty status record that no page shows.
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

func (l *link) checkRetention(ctx context.Context) (string, error) {
	retention, err := l.askRetention(ctx)
	if retention == 0 {
		return "the server keeps all runs, so --delete-sent deletes all reports", err
	}
	return fmt.Sprintf("the server keeps runs for %s, and --delete-sent leaves older reports", retention), nil
}
