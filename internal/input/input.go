// Package input finds and reads the files that a command line names.
package input

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/runtrail/runtrail/internal/base/ballast"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/input/puppet"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is a file to read, or a path at which the search failed.
type File struct {
	Path string
	err  error
}

// Find lists the files at and below the paths, in order, leaving out hidden ones.
func Find(paths []string) (files []File) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
			files = append(files, File{Path: path})
		} else if below := findBelow(path); len(below) > 0 {
			files = append(files, below...)
		} else {
			files = append(files, File{path, errors.New("the folder holds no files")})
		}
	}
	return files
}

func findBelow(dir string) (files []File) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return []File{{dir, err}}
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			files = append(files, findBelow(path)...)
		case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink:
			files = append(files, File{Path: path})
		}
	}
	return files
}

// Result is what one file held.
type Result struct {
	Path string
	Content
}

// Read reads the files on all cores, and yields the results in the files' order.
func Read(files []File, stdin io.Reader, clock agentlog.Clock) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		defer ballast.Take()()
		var reading []chan Result
		for next := 0; next < len(files) || len(reading) > 0; reading = reading[1:] {
			for ; next < len(files) && len(reading) <= runtime.GOMAXPROCS(0); next++ {
				done := make(chan Result, 1)
				go func(file File) { done <- file.read(stdin, clock) }(files[next])
				reading = append(reading, done)
			}
			if !yield(<-reading[0]) {
				return
			}
		}
	}
}

func (f File) read(stdin io.Reader, clock agentlog.Clock) Result {
	var text []byte
	err := f.err
	switch {
	case err != nil:
	case f.Path == Stdin:
		text, err = puppet.ReadText(stdin)
	default:
		text, err = puppet.ReadFileText(f.Path)
	}
	if err == nil {
		return Result{f.Path, Parse(text, clock)}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = explain(pathErr.Err) // The caller prints the path.
	}
	return Result{f.Path, Content{Problems: []error{err}}}
}

func explain(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return errors.New("permission denied: Puppet's files are readable only by root and their group, so try sudo")
	}
	return err
}
