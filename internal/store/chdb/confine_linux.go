package chdb

import (
	"github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Confined reports whether the engine is kept out of files that are not its own.
// Where it is not, any query can read whatever this user can: in this mode the
// file() function ignores grants.
func Confined() bool {
	// Version 1 cannot allow moving a file between folders, which the engine does.
	version, err := llsyscall.LandlockGetABIVersion()
	return err == nil && version >= 2
}

// confineThread limits the calling thread, and those that it starts, to dir.
func confineThread(dir string) error {
	if !Confined() {
		return nil
	}
	ruleset, flags, err := landlock.V3.BestEffort().NewRulesetFD(
		landlock.RWDirs(dir).WithRefer(),
		// Not all of /proc: other processes' arguments can hold secrets.
		landlock.RODirs("/proc/self", "/proc/sys", "/sys", "/usr/share/zoneinfo").IgnoreIfMissing(),
		landlock.ROFiles(
			"/proc/cpuinfo", "/proc/loadavg", "/proc/meminfo", "/proc/stat", "/proc/uptime", "/dev/urandom",
			"/etc/hosts", "/etc/localtime", "/etc/nsswitch.conf", "/etc/resolv.conf",
		).IgnoreIfMissing(),
		landlock.RWFiles("/dev/null"),
	)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return llsyscall.LandlockRestrictSelf(ruleset, flags)
}
