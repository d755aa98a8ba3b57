//go:build !linux && !darwin

package chdb

import (
	"errors"
	"syscall"
)

func ownProcessGroup() *syscall.SysProcAttr { return nil }

func runEngine(_, _, _, _ string) error {
	return errors.New("the embedded ClickHouse runs only on Linux and macOS: use a server with --clickhouse")
}
