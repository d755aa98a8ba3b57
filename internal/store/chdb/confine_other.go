//go:build !linux

package chdb

// Confined reports whether the engine is kept out of files that are not its own,
// which takes Linux's Landlock.
func Confined() bool { return false }

func confineThread(string) error { return nil }
