package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// Duration is a Go duration or a number of days: 36h, 90d.
type Duration time.Duration

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if days, ok := strings.CutSuffix(string(text), "d"); ok {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		duration = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || duration < 0 {
		return fmt.Errorf("%q is not a duration such as 90d or 12h", text)
	}
	*d = Duration(duration)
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
