package config

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/runtrail/runtrail/internal/base/human"
)

// Duration is a flag such as 36h, 90d or 2w.
type Duration time.Duration

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	duration, err := human.ParseDuration(string(text))
	*d = Duration(duration)
	return err
}

// Retention is a [Duration] of a day or more, or zero.
type Retention time.Duration

// UnmarshalText refuses 6m above all, which reads like six months and would delete every run.
func (r *Retention) UnmarshalText(text []byte) error {
	duration, err := human.ParseDuration(string(text))
	if *r = Retention(duration); err == nil && duration > 0 && duration < 24*time.Hour {
		return fmt.Errorf("%q is less than a day, and runs are removed by the day: m is minutes, so for six months write 180d", text)
	}
	return err
}

// Size is a number of bytes: 500MB, 2GiB.
type Size int64

// UnmarshalText reads a size, with or without a unit.
func (s *Size) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 500MB or 2GiB", text)
	}
	*s = Size(size)
	return nil
}

// StateDir returns where a command keeps its data unless told otherwise.
func StateDir(command string) string {
	home, err := os.UserHomeDir()
	switch {
	case runtime.GOOS == "windows":
		return filepath.Join(os.Getenv("ProgramData"), command)
	case os.Geteuid() == 0 || err != nil:
		return filepath.Join("/var/lib", command)
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), command)
}
