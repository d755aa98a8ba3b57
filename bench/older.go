package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// older returns a site within this one that has another runtrail: the command at that path, or else a build of that revision.
func (s site) older(ctx context.Context, pathOrRevision string) (site, error) {
	older := site{s.path("older")}
	if err := os.Mkdir(older.dir, 0o700); err != nil {
		return older, err
	}
	if info, err := os.Stat(pathOrRevision); err == nil && info.Mode().IsRegular() {
		path, err := filepath.Abs(pathOrRevision)
		return older, errors.Join(err, os.Symlink(path, older.path("runtrail")), os.Symlink(path+"-shipper", older.path("runtrail-shipper")))
	}
	progress("building %s", pathOrRevision)
	archive := older.path("source.tar")
	for _, step := range [][]string{
		{"git", "-C", samples.Root(), "archive", "--prefix=source/", "--output", archive, "--end-of-options", pathOrRevision},
		{"tar", "-xf", archive, "-C", older.dir},
		{"go", "build", "-C", older.path("source"), "-buildvcs=false", "-o", older.dir, "./cmd/..."},
	} {
		cmd := exec.CommandContext(ctx, step[0], step[1:]...)
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			return older, fmt.Errorf("%s is no file, and as a revision it fails at %s: %w", pathOrRevision, step[0], err)
		}
	}
	return older, nil
}
