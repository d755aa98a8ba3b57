//go:build (!linux && !darwin) || noembed

package chdb

import (
	"errors"
	"syscall"
)

func ownProcessGroup() *syscall.SysProcAttr { return nil }

func runEngine(_, _, _, _ string) error {
	return errors.New("the embedded ClickHouse is not part of this build: use a server with --clickhouse")
}
