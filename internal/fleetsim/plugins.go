package fleetsim

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const vardir = "/opt/puppetlabs/puppet/cache/"

// Environment is a Puppet environment, as far as pluginsync sees it.
type Environment struct {
	Name string
	// plugins has a checksum for each file below the vardir, and "" for each folder.
	plugins map[string]string
	paths   []string
}

// Module is a release of a module that has so many plugins.
type Module struct {
	Name           string
	Files, Release int
}

// NewEnvironment returns an environment with the modules' plugins.
func NewEnvironment(name string, modules ...Module) *Environment {
	e := &Environment{Name: name, plugins: map[string]string{}}
	folders := []string{"lib/puppet/functions", "lib/puppet/provider", "lib/puppet_x"}
	for _, module := range modules {
		e.add(fmt.Sprintf("lib/facter/%s_version.rb", module.Name), module.Release)
		for i := 1; i < module.Files; i++ {
			e.add(fmt.Sprintf("%s/%s/%s_%02d.rb", folders[i%len(folders)], module.Name, module.Name, i), module.Release)
		}
	}
	e.paths = slices.Sorted(maps.Keys(e.plugins))
	return e
}

func (e *Environment) add(file string, release int) {
	e.plugins[file] = fmt.Sprintf("{sha256}%x", sha256.Sum256(fmt.Append(nil, file, release)))
	for folder := path.Dir(file); folder != "lib"; folder = path.Dir(folder) {
		e.plugins[folder] = ""
	}
}

type pluginLine struct{ path, property, message string }

// syncFrom returns what an agent logs as it replaces old's plugins with these.
func (e *Environment) syncFrom(old *Environment) (lines []pluginLine) {
	if old == e {
		return nil
	}
	for _, name := range old.paths {
		_, kept := e.plugins[name]
		_, folderKept := e.plugins[path.Dir(name)]
		if !kept && (folderKept || path.Dir(name) == "lib") { // A folder goes in one line.
			lines = append(lines, pluginLine{name, "ensure", "removed"})
		}
	}
	for _, name := range e.paths {
		switch sum, had := old.plugins[name]; {
		case !had && e.plugins[name] == "":
			lines = append(lines, pluginLine{name, "ensure", "created"})
		case !had:
			lines = append(lines, pluginLine{name, "ensure", fmt.Sprintf("defined content as '%s'", e.plugins[name])})
		case sum != e.plugins[name]:
			lines = append(lines, pluginLine{name, "content", fmt.Sprintf("content changed '%s' to '%s'", sum, e.plugins[name])})
		}
	}
	slices.SortStableFunc(lines, func(a, b pluginLine) int { return strings.Compare(a.path, b.path) })
	return lines
}
