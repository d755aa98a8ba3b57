// Package puppetconf reads a host's puppet.conf as Puppet does.
package puppetconf

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/runtrail/runtrail/internal/input/puppet"
)

// Conf is a puppet.conf, with the defaults of its packaging.
type Conf struct {
	Path   string
	layout Layout
	values map[setting]string
}

type setting struct{ section, name string }

// INI libraries differ from Puppet, which has no comment after a value, and takes the first of two settings.
var (
	sectionLine = regexp.MustCompile(`^\[(\w+)\]$`)
	settingLine = regexp.MustCompile(`^(\w+)\s*=\s*["']?(.*?)["']?$`)
	fileOptions = regexp.MustCompile(`\{\s*\w+\s*=[^}]*\}`)
	variable    = regexp.MustCompile(`\$\w+|\$\{\w+\}`)
)

// read returns the defaults even if it fails, since they tell whose file it is.
func read(layout Layout) (*Conf, error) {
	c := &Conf{Path: filepath.Join(layout.ConfDir, "puppet.conf"), layout: layout, values: map[setting]string{}}
	text, err := puppet.ReadFileText(c.Path)
	if err != nil && !errors.Is(err, puppet.ErrEmpty) {
		return c, fmt.Errorf("read puppet.conf: %w", err)
	}
	section := "main"
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if match := sectionLine.FindStringSubmatch(line); match != nil {
			section = match[1]
		} else if match := settingLine.FindStringSubmatch(line); match != nil {
			if _, repeated := c.values[setting{section, match[1]}]; !repeated {
				c.values[setting{section, match[1]}] = strings.TrimSpace(fileOptions.ReplaceAllString(match[2], ""))
			}
		}
	}
	return c, nil
}

// view is the settings as the agent or the server has them.
type view struct {
	conf     *Conf
	sections []string
	// defaults has none for server: "puppet" would be a guess.
	defaults map[string]string
}

func (c *Conf) agent() view { return c.view(c.layout.AgentVarDir, "agent", "main") }

func (c *Conf) server() view { return c.view(c.layout.ServerVarDir, "server", "master", "main") }

func (c *Conf) view(vardir string, sections ...string) view {
	return view{c, sections, map[string]string{
		"confdir": c.layout.ConfDir, "vardir": vardir, "statedir": "$vardir/state",
		"ssldir": cmp.Or(c.layout.SSLDir, "$confdir/ssl"), "cadir": cmp.Or(c.layout.CADir, "$ssldir/ca"), "cacrl": "$cadir/ca_crl.pem",
		"signeddir": "$cadir/signed", "reportdir": "$vardir/reports", "lastrunreport": "$statedir/last_run_report.yaml",
		"ca_server": "$server", "ca_port": "$serverport", "serverport": "$masterport", "masterport": "8140",
	}}
}

// written returns a setting as the file has it.
func (v view) written(name string) (value string, isSet bool) {
	for _, section := range v.sections {
		if name == "vardir" && section == "main" && v.sections[0] == "server" {
			break // That is the agent's: Puppet Server brings its own.
		}
		if value, isSet = v.conf.values[setting{section, name}]; isSet {
			break
		}
	}
	return value, isSet
}

// maxNesting ends a setting that refers to itself.
const maxNesting = 8

// value is empty if the setting, or one that it refers to, is not known.
func (v view) value(name string) string { return v.expand(name, maxNesting) }

func (v view) expand(name string, nesting int) string {
	value, isSet := v.written(name)
	if !isSet {
		value = v.defaults[name]
	}
	known := true
	value = variable.ReplaceAllStringFunc(value, func(reference string) (inner string) {
		if known && nesting > 0 {
			inner = v.expand(strings.Trim(reference, "${}"), nesting-1)
		}
		known = inner != ""
		return inner
	})
	if !known {
		return ""
	}
	return value
}

// isSamePath follows links, and compares the names of what does not exist.
func isSamePath(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return a != "" && (filepath.Clean(a) == filepath.Clean(b) || os.SameFile(first, second))
}
