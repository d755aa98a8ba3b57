// Package configtest holds the manual and the packages' files against a program's flags.
package configtest

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/testenv/samples"
)

var update = flag.Bool("update", false, "write the flags into docs/configuration.md")

// CheckReference compares the program's section of docs/configuration.md, which ends at the next heading of its rank.
func CheckReference(t *testing.T, program *kong.Application) {
	path := filepath.Join(samples.Root(), "docs", "configuration.md")
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	heading := "\n## " + program.Name + "\n"
	before, rest, _ := strings.Cut(string(manual), heading)
	written, _, _ := strings.Cut(rest, "\n## ")
	want := reference(program)
	if *update {
		if err := os.WriteFile(path, []byte(before+heading+want+rest[len(written):]), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := gocmp.Diff(written, want); diff != "" {
		t.Errorf("run go test -p 1 ./cmd/... -update (-manual +flags):\n%s", diff)
	}
}

// entry is a flag, and the commands that have it with the same meaning.
type entry struct {
	group, flag, help string
	commands          []string
}

func reference(program *kong.Application) string {
	var (
		text    strings.Builder
		entries []*entry
	)
	commands := program.Leaves(true)
	if len(program.Children) == 0 {
		commands = []*kong.Node{program.Node}
	} else {
		text.WriteString("\n| Command | Does |\n|---|---|\n")
	}
	for _, command := range commands {
		if command != program.Node {
			fmt.Fprintf(&text, "| `%s` | %s |\n", strings.TrimSuffix(regexp.MustCompile(` --\S+`).ReplaceAllString(command.Summary(), ""), " [flags]"), command.Help)
		}
		for _, f := range command.Flags {
			if !slices.Contains([]string{"help", "config", "version"}, f.Name) && !isLentByServe(program, command, f) {
				entries = add(entries, f, command.Path())
			}
		}
	}
	for len(entries) > 0 {
		group := entries[0].group
		fmt.Fprintf(&text, "\n### %s\n\n%s", group, header(len(program.Children) > 0))
		entries = slices.DeleteFunc(entries, func(e *entry) bool {
			if e.group == group {
				text.WriteString(e.row())
			}
			return e.group == group
		})
	}
	return text.String()
}

// isLentByServe is for the commands of which the manual says that they take the flags of serve.
func isLentByServe(program *kong.Application, command *kong.Node, f *kong.Flag) bool {
	return (command.Name == "demo" || command.Name == "doctor") && slices.ContainsFunc(program.Children, func(other *kong.Node) bool {
		return other.Name == "serve" && slices.ContainsFunc(other.Flags, func(own *kong.Flag) bool { return own.Name == f.Name })
	})
}

func add(entries []*entry, f *kong.Flag, command string) []*entry {
	e := &entry{group: cmp.Or(f.Group, &kong.Group{Title: "General"}).Title, flag: "--" + f.Name, help: f.Help}
	if !f.IsBool() {
		e.flag += " " + strings.TrimSuffix(f.FormatPlaceHolder(), ",...")
	}
	if i := slices.IndexFunc(entries, func(known *entry) bool { return known.flag == e.flag && known.help == e.help }); i >= 0 {
		e = entries[i]
	} else {
		entries = append(entries, e)
	}
	if command != "" {
		e.commands = append(e.commands, command)
	}
	return entries
}

func header(withCommands bool) string {
	if withCommands {
		return "| Flag | Commands | Meaning |\n|---|---|---|\n"
	}
	return "| Flag | Meaning |\n|---|---|\n"
}

var markup = strings.NewReplacer(`\`, `\\`, "*", `\*`, "|", `\|`)

func (e *entry) row() string {
	cells := slices.DeleteFunc([]string{"`" + e.flag + "`", strings.Join(e.commands, ", "), markup.Replace(e.help)}, func(cell string) bool { return cell == "" })
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// ParsePackaged parses a package's configuration with every example in it turned on.
func ParsePackaged(t *testing.T, parser *kong.Kong, file string, args ...string) {
	content, err := os.ReadFile(filepath.Join(samples.Root(), "packaging", file))
	path := filepath.Join(t.TempDir(), "all.yaml")
	if err == nil {
		err = os.WriteFile(path, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAll(content, []byte("$1")), 0o600)
	}
	if err == nil {
		_, err = parser.Parse(append(args, "--config", path))
	}
	if err != nil {
		t.Fatal(err)
	}
}
