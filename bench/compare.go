package main

import (
	"context"
	"errors"
	"fmt"
)

type compareCommand struct {
	Nodes   int    `default:"1000" help:"Nodes (${default})."`
	WarmUp  int    `default:"12000" help:"Reports that are stored before the measuring (${default})."`
	Reports int    `default:"48000" help:"Reports that are measured (${default})."`
	Release string `placeholder:"REV" help:"Measure an older release in place of today's: a git revision, or the path of its runtrail."`
	puppetDB
}

// contender is a store of reports. Its questions return a count, by which the answer is checked.
type contender interface {
	processes() processes
	submit(context.Context, report) error
	// drain returns once all that was submitted can be queried.
	drain(context.Context) error
	// folder grows with the reports. tidy returns once it holds nothing that is on its way out.
	folder() string
	tidy(context.Context) error

	stored(context.Context) (int, error)
	fallbacks(context.Context) (int, error)
	latestStatuses(context.Context) (int, error)
	history(ctx context.Context, certname string) (int, error)
}

// figures are in the units of [comparisons].
type figures struct{ rate, cpu, disk, memory, fallbacks, statuses, history float64 }

var comparisons = []struct {
	what, format string
	of           func(figures) float64
	moreIsBetter bool
}{
	{"Reports stored a second", "%.0f", func(f figures) float64 { return f.rate }, true},
	{"CPU a report, all processes", "%.2f ms", func(f figures) float64 { return f.cpu }, false},
	{"Disk a report, with logs and events", "%.0f B", func(f figures) float64 { return f.disk }, false},
	{"Memory under that load, all processes", "%.0f MB", func(f figures) float64 { return f.memory }, false},
	{"Fallback rate by hour", "%.3f s", func(f figures) float64 { return f.fallbacks }, false},
	{"Latest status of all nodes", "%.3f s", func(f figures) float64 { return f.statuses }, false},
	{"One node's history", "%.3f s", func(f figures) float64 { return f.history }, false},
}

func (c *compareCommand) Run(ctx context.Context, s site) error {
	f, err := newFleet(c.Nodes, c.WarmUp+c.Reports)
	if err != nil {
		return err
	}
	if c.Release != "" {
		if s, err = s.older(ctx, c.Release); err != nil {
			return err
		}
	}
	reports := f.reports(0, c.WarmUp+c.Reports)
	server, err := s.serve(ctx, s.path("data"))
	if err != nil {
		return err
	}
	progress("measuring Runtrail")
	ours, err := c.measure(ctx, server, f, reports)
	if err := errors.Join(err, server.stop()); err != nil {
		return fmt.Errorf("measure Runtrail: %w", err)
	}
	if c.URL == "" {
		printHead("", "Runtrail")
		for _, row := range comparisons {
			printRow(row.what, fmt.Sprintf(row.format, row.of(ours)))
		}
		return nil
	}

	progress("measuring PuppetDB")
	theirs, err := c.measure(ctx, &c.puppetDB, f, reports)
	if err != nil {
		return fmt.Errorf("measure PuppetDB: %w", err)
	}
	printHead("", "PuppetDB", "Runtrail", "Times better")
	for _, row := range comparisons {
		ratio := row.of(theirs) / row.of(ours)
		if row.moreIsBetter {
			ratio = 1 / ratio
		}
		printRow(row.what, fmt.Sprintf(row.format, row.of(theirs)), fmt.Sprintf(row.format, row.of(ours)), fmt.Sprintf("%.1f", ratio))
	}
	return nil
}

func storeAll(ctx context.Context, into contender, reports []report) error {
	if err := share(ctx, clients, reports, into.submit); err != nil {
		return err
	}
	return into.drain(ctx)
}

func expectCount(what string, want int, count func() (int, error)) error {
	got, err := count()
	if err == nil && got != want {
		err = fmt.Errorf("it has %d %s, and should have %d", got, what, want)
	}
	return err
}

func (c *compareCommand) measure(ctx context.Context, store contender, f *fleet, reports []report) (result figures, err error) {
	stored := func() (int, error) { return store.stored(ctx) }
	if err := expectCount("reports", 0, stored); err != nil {
		return result, err
	}
	empty, err := diskUse(store.folder())
	if err != nil {
		return result, err
	}
	if err := storeAll(ctx, store, reports[:c.WarmUp]); err != nil {
		return result, err
	}
	progress("warmed up")
	load, err := store.processes().measure(ctx, func() error { return storeAll(ctx, store, reports[c.WarmUp:]) })
	if err := errors.Join(err, expectCount("reports", len(reports), stored)); err != nil {
		return result, err
	}
	result.rate = float64(c.Reports) / load.time.Seconds()
	result.cpu, result.memory = load.cpu.Seconds()*1000/float64(c.Reports), float64(load.peakMemory)/1e6
	progress("stored %.0f a second, at %.2f ms each and %.0f MB", result.rate, result.cpu, result.memory)

	if err := store.tidy(ctx); err != nil {
		return result, err
	}
	full, err := diskUse(store.folder())
	if err != nil {
		return result, err
	}
	result.disk = float64(full-empty) / float64(len(reports))
	return result, timeQuestions(ctx, store, f, len(reports), &result)
}

func timeQuestions(ctx context.Context, store contender, f *fleet, reports int, into *figures) error {
	fallbacks := 0
	for number := range reports {
		if f.fellBack(number) {
			fallbacks++
		}
	}
	for _, question := range []struct {
		what        string
		want, tries int
		ask         func() (int, error)
		seconds     *float64
	}{
		{"fallbacks", fallbacks, 5, func() (int, error) { return store.fallbacks(ctx) }, &into.fallbacks},
		{"nodes", min(f.nodes, reports), 21, func() (int, error) { return store.latestStatuses(ctx) }, &into.statuses},
		{"runs of the first node", (reports + f.nodes - 1) / f.nodes, 21, func() (int, error) { return store.history(ctx, certname(0)) }, &into.history},
	} {
		took, err := median(question.tries, func() error { return expectCount(question.what, question.want, question.ask) })
		if err != nil {
			return err
		}
		*question.seconds = took.Seconds()
	}
	return nil
}
