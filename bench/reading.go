package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

type readingCommand struct {
	Resources []int `default:"300,2000" help:"The sizes of the reports (${default})."`
	Megabytes int   `default:"480" help:"How much to read of each size, by each route (${default})."`
}

func (c *readingCommand) Run(ctx context.Context, s site) (err error) {
	server, err := s.serve(ctx, s.path("data"), "--retention=0")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	printHead("Reports a second", "The YAML library alone", "`POST /reports`", "`runtrail import`")
	for _, resources := range c.Resources {
		rates, err := c.measure(ctx, s, server, resources)
		if err != nil {
			return err
		}
		printRow(fmt.Sprint(resources, " resources"), fmt.Sprintf("%.0f", rates[0]),
			fmt.Sprintf("%.0f (%.0f%%)", rates[1], 100*rates[1]/rates[0]), fmt.Sprintf("%.0f (%.0f%%)", rates[2], 100*rates[2]/rates[0]))
	}
	return nil
}

func (c *readingCommand) measure(ctx context.Context, s site, server *runtrail, resources int) (rates []float64, err error) {
	text, err := labYAML(resources)
	if err != nil {
		return nil, err
	}
	count, dir := c.Megabytes*1e6/len(text), s.path(fmt.Sprint("reports-", resources))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	files := make([]string, count)
	for i := range files {
		files[i] = filepath.Join(dir, fmt.Sprint(i, ".yaml"))
		if err := os.WriteFile(files[i], ofNode(text, fmt.Sprintf("r%d-%d.example.test", resources, i)), 0o600); err != nil {
			return nil, err
		}
	}
	eachFile := func(workers int, do func(text []byte) error) error {
		return share(ctx, workers, files, func(_ context.Context, path string) error {
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return do(text)
		})
	}
	before, err := server.stored(ctx)
	if err != nil {
		return nil, err
	}
	for _, route := range []func() error{
		func() error {
			return eachFile(runtime.GOMAXPROCS(0), func(text []byte) error { return yaml.Load(text, new(yaml.Node)) })
		},
		func() error {
			return errors.Join(eachFile(clients, func(text []byte) error {
				// Under another name, which leaves the import its work.
				return server.submit(ctx, report{body: bytes.Replace(text, []byte("\nhost: r"), []byte("\nhost: p"), 1)})
			}), server.drain(ctx))
		},
		func() error { return s.command(ctx, "runtrail", "import", "--server", server.url, dir).Run() },
	} {
		began := time.Now()
		if err := route(); err != nil {
			return nil, err
		}
		rates = append(rates, float64(count)/time.Since(began).Seconds())
	}
	return rates, expectCount("runs", before+2*count, func() (int, error) { return server.stored(ctx) })
}

// labYAML returns the lab's quiet report, with so many more copies of its first resource.
func labYAML(resources int) ([]byte, error) {
	text, err := puppet.ReadFileText(samples.Path("reports/" + labReports[quiet]))
	if err != nil {
		return nil, err
	}
	const heading, path, lastKey = "\nresource_statuses:\n", "/srv/app/conf", "    corrective_change: false\n"
	head, rest, _ := bytes.Cut(text, []byte(heading))
	first := rest[:bytes.Index(rest, []byte(lastKey))+len(lastKey)]
	grown := append(bytes.Clone(head), heading...)
	for i := range resources {
		grown = append(grown, bytes.ReplaceAll(first, []byte(path), fmt.Append(nil, path, "/file", i))...)
	}
	return append(grown, rest...), nil
}

func ofNode(labYAML []byte, certname string) []byte {
	return bytes.ReplaceAll(labYAML, []byte("web01.example.test"), []byte(certname))
}
