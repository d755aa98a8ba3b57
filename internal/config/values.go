package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/runtrail/runtrail/internal/human"
)

// Duration is a Go duration or a number of days: 36h, 90d.
type Duration time.Duration

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	duration, err := human.ParseDuration(string(text))
	*d = Duration(duration)
	return err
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
