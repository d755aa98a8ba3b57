package config

import (
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/base/yamlfile"
)

// fileVersion is that of the configuration file's format, and the default for its "version" key.
const fileVersion = "1"

func load(ctx *kong.Context, path string) error {
	content, err := os.ReadFile(kong.ExpandPath(path))
	if err != nil {
		return fmt.Errorf("read the configuration: %w", err)
	}
	values, err := yamlfile.ReadKeys(path, content, fileVersion)
	if err != nil {
		return err
	}
	known := flagNames(ctx.Model.Node)
	for _, key := range yamlfile.InOrder(values) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("%s:%w", path, yamlfile.Mistake(values[key], "unknown key %q; each is the name of a flag, such as nats-ca for --nats-ca", key))
		}
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		node := values[flag.Name]
		if node == nil || yamlfile.IsNull(node) || slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		value, err := valueFor(flag, node)
		if err != nil {
			return nil, fmt.Errorf("%s:%w", path, err)
		}
		return value, nil
	}))
	return nil
}

// valueFor tries each item on the flag first, since kong's error would not have its line.
func valueFor(flag *kong.Flag, node *yaml.Node) (any, error) {
	var list []any
	for _, item := range yamlfile.Items(node) {
		if item.Kind != yaml.ScalarNode || item != node && !flag.IsSlice() {
			return nil, yamlfile.Mistake(item, "expected a plain value; put quotes around one with brackets or a colon")
		}
		if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: kong.Scan().PushTyped(item.Value, kong.FlagValueToken)}, reflect.New(flag.Target.Type()).Elem()); err != nil {
			return nil, yamlfile.Mistake(item, "%v", err)
		}
		list = append(list, item.Value)
	}
	if node.Kind == yaml.ScalarNode {
		return node.Value, nil
	}
	return list, nil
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
