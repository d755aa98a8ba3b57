package shipper

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/input/puppet"
)

// factsFolders are --facts-dir and its sibling. A server writes to server_data/facts or yaml/facts,
// depending on its version and routes.yaml, so both are sent. Runtrail keeps each node's newest.
type factsFolders []*folder

var otherFactsPlace = map[string]string{"server_data": "yaml", "yaml": "server_data"}

func newFactsFolders(named string, labels []string) factsFolders {
	format, parent := factsFormat(labels), filepath.Dir(named)
	places := factsFolders{{path: named, format: format}}
	if other := otherFactsPlace[filepath.Base(parent)]; other != "" && filepath.Base(named) == "facts" {
		places = append(places, &folder{path: filepath.Join(filepath.Dir(parent), other, "facts"), format: format})
	}
	return places
}

// present returns those that exist, or else --facts-dir, so that the error names it.
func (places factsFolders) present() factsFolders {
	if present := slices.DeleteFunc(slices.Clone(places), (*folder).isMissing); len(present) > 0 {
		return present
	}
	return places[:1]
}

func (places factsFolders) poll(ctx context.Context, c *collector) (problems error) {
	for _, place := range places.present() {
		if problems = errors.Join(problems, place.poll(ctx, c)); errors.Is(problems, errNotSpooled) {
			break
		}
	}
	return problems
}

// asOf returns the facts with which a node's catalog was compiled at that time, or nil. The server saves them just before.
func (places factsFolders) asOf(certname string, compiled time.Time) *puppet.Facts {
	for _, place := range places {
		for _, extension := range place.format.extensions {
			path := filepath.Join(place.path, filepath.Base(certname)+extension)
			if info, err := os.Stat(path); err != nil || info.ModTime().After(compiled.Add(time.Second)) || compiled.Sub(info.ModTime()) > time.Hour {
				continue
			}
			text, _ := puppet.ReadFileText(path) // The poll of the folder names a file that cannot be read.
			if facts, err := puppet.ParseFacts(text); err == nil {
				return facts
			}
		}
	}
	return nil
}

func (factsFolders) whyNoReports([]puppetconf.Layout) error { return nil }
