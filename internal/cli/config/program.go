// Package config gives both commands one way to be set up: a flag, else a
// RUNTRAIL_* variable, else a key in the configuration file.
package config

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// version is set by a release's build. Any other has what Go makes of the clone.
var version string

// Flags are those of every command. Embed them.
type Flags struct {
	Config  string           `help:"YAML file whose keys are the flags' names. Flags and variables override it." placeholder:"FILE"`
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// Program is one of the two.
type Program struct {
	Name, Description string
	// PackagedFile is the package's configuration. A command or flag that is tagged "packaged" reads it by default.
	PackagedFile string
	Vars         kong.Vars
}

// Parser returns one that fills flags.
func (p Program) Parser(flags any) *kong.Kong {
	build, _ := debug.ReadBuildInfo()
	return kong.Must(flags,
		kong.Name(p.Name), kong.Description(p.Description), p.Vars,
		kong.Vars{"version": fmt.Sprintf("%s %s, built with %s for %s/%s", p.Name, cmp.Or(version, build.Main.Version), build.GoVersion, runtime.GOOS, runtime.GOARCH)},
		kong.DefaultEnvars("RUNTRAIL"),
		kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true}),
		kong.WithBeforeResolve(p.loadFile),
	)
}

// Parse reads the command line into flags, or says what is wrong with it and exits 2. For a shell that asks, it completes the line instead.
func (p Program) Parse(flags any) *kong.Context {
	parser := p.Parser(flags)
	kongplete.Complete(parser)
	ctx, err := parser.Parse(withHelp(os.Args[1:], parser.Model))
	if err != nil {
		parser.Errorf("%s (see --help)", err)
		os.Exit(2)
	}
	warnOfTypedSecrets(p.Name)
	return ctx
}

// withHelp takes "help COMMAND", and no command at all, for --help.
func withHelp(args []string, model *kong.Application) []string {
	switch {
	case len(args) > 0 && args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case len(args) == 0 && len(model.Children) > 0:
		return []string{"--help"}
	}
	return args
}

// loadFile is called for each part of the command line, and works at its root.
func (p Program) loadFile(ctx *kong.Context, part *kong.Path) error {
	if part.App == nil {
		return nil
	}
	var typed, packaged string
	for _, part := range ctx.Path {
		switch {
		case part.Flag != nil && part.Flag.Name == "config":
			typed = ctx.FlagValue(part.Flag).(string)
		case part.Flag != nil && part.Flag.Tag.Has("packaged"), part.Command != nil && part.Command.Tag.Has("packaged"):
			if _, err := os.Stat(p.PackagedFile); err == nil {
				packaged = p.PackagedFile
			}
		}
	}
	if path := cmp.Or(typed, os.Getenv("RUNTRAIL_CONFIG"), packaged); path != "" {
		return load(ctx, path)
	}
	return nil
}
