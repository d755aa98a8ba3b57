package shipper

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/runtrail/runtrail/internal/host/puppetconf"
)

// factsFolders are the one that is named and then, in a server's vardir, the other place for facts: the server's
// version and its routes.yaml decide which is used. Both are sent, and Runtrail keeps each node's newest.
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

// present has the named one where there is none, so that an error is about that.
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

func (factsFolders) whyNoReports([]puppetconf.Layout) error { return nil }
