//go:build !windows

package cli

import "context"

// RunService returns when work does, whose context ends when it is to stop.
func RunService(_ string, work func(context.Context) error) error { return work(UntilSignal()) }
