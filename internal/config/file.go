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
		if !slices.Contains([]string{"help", "config", "version"}, flag.Name) {
			names = append(names, flag.Name)
		}
	}
	for _, child := range command.Children {
		names = append(names, flagNames(child)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
