//go:build unix

package durable

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// checkOwner keeps root from leaving files in a service's folder that the service cannot read.
func checkOwner(dir string) error {
	info, err := os.Stat(filepath.Join(dir, versionFile))
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t).Uid
	if os.Geteuid() != 0 || owner == 0 {
		return nil
	}
	name := strconv.FormatUint(uint64(owner), 10)
	if found, err := user.LookupId(name); err == nil {
		name = found.Username
	}
	return fmt.Errorf("%s belongs to the user %s: %w", dir, name, ErrOtherOwner)
}
