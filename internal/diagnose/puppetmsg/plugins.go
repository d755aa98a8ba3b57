package puppetmsg

import (
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/run"
)

// PluginAction is what pluginsync did to one path.
type PluginAction int

// The actions. A removed directory is logged once, whatever it held.
const (
	PluginOther PluginAction = iota // a changed mode or owner
	PluginFailed
	PluginRemoved
	PluginDirectoryAdded
	PluginFileAdded
	PluginOverwritten
)

// PluginChange is one line of pluginsync.
type PluginChange struct {
	Action PluginAction
	Path   string
	// OldSum and NewSum are checksums such as {sha256}9f86d0, where the line has them.
	OldSum, NewSum string
}

var pluginActions = []struct {
	action   PluginAction
	property string
	pattern  *regexp.Regexp
}{
	// A checksum is no word, so this row serves translated messages too.
	{PluginFileAdded, "ensure", regexp.MustCompile(`^[^{]*'(?P<new>\{\w+\}[^']*)'[^{]*$`)},
	{PluginDirectoryAdded, "ensure", regexp.MustCompile(`^(?:created|作成しました)`)},
	{PluginRemoved, "ensure", regexp.MustCompile(`^(?:removed|削除しました)`)},
	{PluginOverwritten, "content", regexp.MustCompile(`'(?P<old>\{\w+\}[^']*)'[^{]*'(?P<new>\{\w+\}[^']*)'`)},
}

var (
	pluginTags = []string{"plugin", "pluginfacts", "locales"}
	// pluginPath matches lib, facts.d and locales in the vardir of every known packaging.
	pluginPath = regexp.MustCompile(`(?i)(?:puppet[^/]*(?:/cache|/var)?|/cache|/vardir)/(?:lib|facts\.d|locales)(?:/|$)`)
)

// MatchPlugin recognises a line of pluginsync. Catalog resources have a source
// that starts with /Stage, so a managed file never counts.
func MatchPlugin(line run.Log) (PluginChange, bool) {
	rest, isFile := strings.CutPrefix(line.Source, "/File[")
	end := strings.LastIndexByte(rest, ']')
	if !isFile || end < 0 {
		return PluginChange{}, false
	}
	change := PluginChange{Path: rest[:end]}
	if !isPlugin(change.Path, line.Tags) {
		return PluginChange{}, false
	}
	if isFailure(line) {
		change.Action = PluginFailed
		return change, true
	}
	property := strings.TrimPrefix(rest[end+1:], "/")
	for _, row := range pluginActions {
		if row.property != property {
			continue
		}
		if groups := row.pattern.FindStringSubmatch(line.Message); groups != nil {
			change.Action = row.action
			if i := row.pattern.SubexpIndex("old"); i >= 0 {
				change.OldSum = groups[i]
			}
			if i := row.pattern.SubexpIndex("new"); i >= 0 {
				change.NewSum = groups[i]
			}
			break
		}
	}
	return change, true
}

// isPlugin goes by the path only where there are no tags, as in text logs.
func isPlugin(path string, tags []string) bool {
	if len(tags) == 0 {
		return pluginPath.MatchString(path)
	}
	return slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(pluginTags, tag) })
}
