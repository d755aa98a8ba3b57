//go:build !windows

package service

import "context"

// Run returns when work does, whose context ends when it is to stop.
func Run(_ string, work func(context.Context) error) error { return work(UntilSignal()) }
