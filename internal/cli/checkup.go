package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
)

const stepTimeout = 20 * time.Second

// Step is one thing that must work. Check says what it found, or what is broken and how to mend that.
type Step struct {
	Name  string
	Check func(context.Context) (found string, err error)
}

// Note is an error that does not stop a [Checkup], such as why a step cannot be checked.
type Note string

func (n Note) Error() string { return string(n) }

// Checkup is behind "runtrail doctor" and the shipper's --check. It prints a line for each
// step up to the first that is broken, and reports whether none is.
func Checkup(ctx context.Context, out io.Writer, steps []Step) bool {
	for _, step := range steps {
		soon, cancel := context.WithTimeout(ctx, stepTimeout)
		found, err := step.Check(soon)
		cancel()
		verdict := "ok"
		_, isNote := errors.AsType[Note](err)
		if isNote {
			verdict, found = "note", err.Error()
		} else if err != nil {
			verdict, found = "BROKEN", err.Error()
		}
		fmt.Fprintf(out, "%-7s %-12s %s\n", verdict, step.Name, human.OneLine(found))
		if err != nil && !isNote {
			return false
		}
	}
	return true
}
