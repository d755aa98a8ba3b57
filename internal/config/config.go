// Package config gives both commands one way to be set up: a flag, else a
// RUNTRAIL_* variable, else a key in the configuration file.
package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"
)

// fileVersion is that of the configuration file's format, and the default for its "version" key.
const fileVersion = "1"

// Flag is the --config flag. Embed it in a command's flags.
type Flag struct {
	Config File `help:"YAML file whose keys are the flags' names. Flags and variables override it." placeholder:"FILE"`
}

// File is the path of a configuration file.
type File string

// BeforeResolve is kong's hook, and adds the file as a source of values.
func (File) BeforeResolve(ctx *kong.Context, trace *kong.Path) error {
	return load(ctx, string(ctx.FlagValue(trace.Flag).(File)))
}

// Parse reads the command line into flags, or says what is wrong with it and exits 2.
func Parse(flags any, name, description string, options ...kong.Option) *kong.Context {
	parser := kong.Must(flags, append([]kong.Option{
		kong.Name(name),
		kong.Description(description),
		kong.DefaultEnvars("RUNTRAIL"),
		kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true}),
		kong.WithBeforeResolve(loadFromVariable),
	}, options...)...)
	ctx, err := parser.Parse(os.Args[1:])
	if err != nil {
		parser.Errorf("%s (see --help)", err)
		os.Exit(2)
	}
	warnOfTypedSecrets(name)
	return ctx
}

// loadFromVariable covers RUNTRAIL_CONFIG, since kong runs a flag's hook only when the flag is typed.
func loadFromVariable(ctx *kong.Context, trace *kong.Path) error {
	typed := slices.ContainsFunc(ctx.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "config" })
	if path := os.Getenv("RUNTRAIL_CONFIG"); path != "" && trace.App != nil && !typed {
		return load(ctx, path)
	}
	return nil
}

func load(ctx *kong.Context, path string) error {
	content, err := os.ReadFile(kong.ExpandPath(path))
	if err != nil {
		return fmt.Errorf("read the configuration: %w", err)
	}
	var values map[string]yaml.Node
	if err := yaml.Unmarshal(content, &values); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if version, ok := values["version"]; ok && version.Value != fileVersion {
		return fmt.Errorf("%s:%d: this Runtrail reads version %s of the format, not %q", path, version.Line, fileVersion, version.Value)
	}
	delete(values, "version")

	known := flagNames(ctx.Model.Node)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("%s:%d: unknown key %q; the keys are %s", path, values[key].Line, key, strings.Join(known, ", "))
		}
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		node, ok := values[flag.Name]
		if !ok || slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		if node.Kind == yaml.ScalarNode {
			return node.Value, nil
		}
		var list []any
		if node.Decode(&list) != nil {
			return nil, fmt.Errorf("%s:%d: expected a value or a list", path, node.Line)
		}
		return list, nil
	}))
	return nil
}

// flagNames lists the flags of every command, since one file may serve them all.
func flagNames(command *kong.Node) (names []string) {
	for _, flag := range command.Flags {
		if flag.Name != "help" && flag.Name != "config" {
			names = append(names, flag.Name)
		}
	}
	for _, child := range command.Children {
		names = append(names, flagNames(child)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
