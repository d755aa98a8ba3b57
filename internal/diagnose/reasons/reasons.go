// Package reasons is the catalogue of what can go wrong in a run: each reason with Puppet's messages for it, and its remedy.
// The entries are in catalogue/, whose README says how to add one.
package reasons

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// Origin is who had the trouble. The same words mean one thing from the server, and another from a command that the agent ran.
type Origin string

// The origins. FromServer includes the compile of puppet apply. FromWarning is for warnings, whoever logs them.
const (
	FromAgent    Origin = "agent"
	FromServer   Origin = "server"
	FromResource Origin = "resource"
	FromFact     Origin = "fact"
	FromWarning  Origin = "warning"
)

// Unknown is the reason of an error that the catalogue lacks.
const Unknown = "unknown"

// TooManyErrors is the reason of the error that stands for those of a run that are not listed.
const TooManyErrors = "too_many_errors"

// Chapter is one file of the catalogue. Its From and By hold for all its reasons.
type Chapter struct {
	Title string   `yaml:"chapter"`
	From  []Origin `yaml:"from"`
	By    []string `yaml:"by"`
	// OfCode means that a deploy can bring its errors.
	OfCode bool `yaml:"of_code"`
	// Deprecated means that a later Puppet refuses what its warnings are about.
	Deprecated bool      `yaml:"deprecated"`
	Reasons    []*Reason `yaml:"reasons"`
}

// Reason is an entry of the catalogue.
type Reason struct {
	Name     string   `yaml:"reason"`
	Title    string   `yaml:"title"`
	From     []Origin `yaml:"from"`
	Messages []string `yaml:"messages"`
	// By names the parts of an error that tell one problem from another.
	By     []string `yaml:"by"`
	Remedy string   `yaml:"remedy"`
	// RemedyForPuppet3 is for agents before 4, where they need another.
	RemedyForPuppet3 string `yaml:"remedy_for_puppet_3"`
	Sample           string `yaml:"sample"`

	// Deprecated is its chapter's.
	Deprecated bool `yaml:"-"`
	patterns   []pattern
}

//go:embed catalogue/*.yaml
var files embed.FS

// Chapters returns the catalogue, in the order in which it is tried. It panics on a mistake in a file, which any test would show.
var Chapters = sync.OnceValue(func() (chapters []Chapter) {
	names, _ := fs.Glob(files, "catalogue/*.yaml")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		var chapter Chapter
		if err := yaml.Load(content, &chapter, yaml.WithKnownFields()); err != nil {
			panic(fmt.Errorf("%s: %w", name, err))
		}
		for _, r := range chapter.Reasons {
			if r.By, r.Deprecated = append(r.By, chapter.By...), chapter.Deprecated; r.From == nil {
				r.From = chapter.From
			}
			for _, message := range r.Messages {
				r.patterns = append(r.patterns, newPattern(message))
			}
		}
		chapters = append(chapters, chapter)
	}
	return chapters
})

// All returns the reasons of all chapters.
var All = sync.OnceValue(func() (all []*Reason) {
	for _, chapter := range Chapters() {
		all = append(all, chapter.Reasons...)
	}
	return all
})

// OfCode names the reasons that lie in the site's code or data.
func OfCode() (names []string) {
	for _, chapter := range Chapters() {
		for _, r := range chapter.Reasons {
			if chapter.OfCode {
				names = append(names, r.Name)
			}
		}
	}
	return names
}

// OfWarnings returns the reasons that only warnings have.
func OfWarnings() []*Reason {
	return slices.DeleteFunc(slices.Clone(All()), func(r *Reason) bool { return !slices.Contains(r.From, FromWarning) })
}

// Named returns nil for [Unknown], and for a reason of a later release.
func Named(name string) *Reason {
	if i := slices.IndexFunc(All(), func(r *Reason) bool { return r.Name == name }); i >= 0 {
		return All()[i]
	}
	return nil
}

// Find returns the first reason that has one of the origins and whose message the text holds, or else [Unknown].
func Find(text string, origins ...Origin) string {
	text = strings.ToLower(oneLine(text))
	for _, r := range All() {
		if slices.ContainsFunc(origins, func(o Origin) bool { return slices.Contains(r.From, o) }) &&
			slices.ContainsFunc(r.patterns, func(p pattern) bool { return p.fits(text) }) {
			return r.Name
		}
	}
	return Unknown
}

// ByWords is a part in [Reason.By]: the error's own words, for a reason that many different errors have.
const ByWords = "words"

// IsBroad reports whether a reason says only what failed, and leaves the why to the error's words.
func IsBroad(name string) bool {
	r := Named(name)
	return r == nil || slices.Contains(r.By, ByWords)
}

// unknownRemedies say where to look, and blame nothing.
var unknownRemedies = map[Origin]string{
	FromAgent:    "Run `puppet agent --test --debug --trace` on {node}, to see what the agent was doing. Before it applies anything, it runs the catalog's Deferred functions.",
	FromServer:   "The server's log has its backtrace, at the time of this run. The fault may be in {place|the code}, or in something that the server depends on.",
	FromResource: "Run `puppet agent --test --debug` on {node}, which shows the commands behind {subject}. It is declared in {place}.",
	FromFact:     "Run `puppet facts show --debug --trace` on {node} to see the fact fail, and repair it.",
}

// UnknownFrom stands in for the entry that the catalogue lacks.
func UnknownFrom(origin Origin) *Reason {
	by := []string{"subject", ByWords}
	if origin == FromServer {
		by[0] = "file"
	}
	return &Reason{Name: Unknown, By: by, Remedy: "Runtrail does not know this error. " + unknownRemedies[origin]}
}
