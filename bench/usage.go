package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// processes stands for those with these ids, and their children.
type processes []int

// each passes over a child that ends meanwhile.
func (ids processes) each(visit func(procfs.Proc, procfs.ProcStat)) error {
	all, err := procfs.AllProcs()
	found := 0
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && (slices.Contains(ids, stat.PID) || slices.Contains(ids, stat.PPID)) {
			visit(process, stat)
			if slices.Contains(ids, stat.PID) {
				found++
			}
		}
	}
	if err == nil && found < len(ids) {
		err = fmt.Errorf("not all of the processes %v are running", []int(ids))
	}
	return err
}

// cpu takes in the children that have ended.
func (ids processes) cpu() (total time.Duration, err error) {
	const tick = 10 * time.Millisecond
	err = ids.each(func(_ procfs.Proc, stat procfs.ProcStat) {
		total += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
	})
	return total, err
}

// memory is the proportional set size, which counts a shared page once.
func (ids processes) memory() (bytes uint64, err error) {
	err = ids.each(func(process procfs.Proc, _ procfs.ProcStat) {
		rollup, _ := process.ProcSMapsRollup()
		bytes += rollup.Pss
	})
	return bytes, err
}

// cost is what something took.
type cost struct {
	time, cpu  time.Duration
	peakMemory uint64
}

func (ids processes) measure(ctx context.Context, do func() error) (c cost, err error) {
	before, err := ids.cpu()
	if err != nil {
		return c, err
	}
	sampling, stop := context.WithCancel(ctx)
	peak := make(chan uint64)
	go func() {
		var most uint64
		for ended := false; !ended; {
			ended = pause(sampling, time.Second) != nil
			now, _ := ids.memory() // The next reading of the CPU time fails too.
			most = max(most, now)
		}
		peak <- most
	}()
	began := time.Now()
	err = do()
	c.time = time.Since(began)
	after, cpuErr := ids.cpu()
	stop()
	c.cpu, c.peakMemory = after-before, <-peak
	return c, errors.Join(err, cpuErr)
}

// diskUse counts the blocks of a folder's files, as du does.
func diskUse(dir string) (bytes int64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		} else if path != dir && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return bytes, err
}
