package reasons_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
)

const manualPath = "../../../docs/reasons.md"

var update = flag.Bool("update", false, "write the reasons into docs/reasons.md")

func TestEachSampleHasItsOwnReason(t *testing.T) {
	for _, r := range reasons.All() {
		if got := reasons.Find(r.Sample, r.From[0]); got != r.Name {
			t.Errorf("the sample of %s has the reason %s", r.Name, got)
		}
	}
}

func TestEachEntryIsWhole(t *testing.T) {
	names := explain.Reasons()
	if slices.Sort(names); len(slices.Compact(slices.Clone(names))) < len(names) {
		t.Errorf("a name is there twice: %s", names)
	}
	common := strings.Fields("node environment subject title file place calling_module module server host words")
	part := regexp.MustCompile(`\{(\w+)`)
	for _, r := range reasons.All() {
		if r.Title == "" || r.Remedy == "" || len(r.Messages) == 0 || strings.Count(r.Remedy, "`")%2 != 0 {
			t.Errorf("%s lacks a title, a message, a remedy or a backtick", r.Name)
		}
		used := slices.Clone(r.By)
		for _, groups := range part.FindAllStringSubmatch(r.Remedy+r.RemedyForPuppet3, -1) {
			used = append(used, groups[1])
		}
		for _, name := range used {
			if !slices.Contains(common, name) && !regexp.MustCompile(`\{`+name+`[.}]`).MatchString(strings.Join(r.Messages, " ")) {
				t.Errorf("%s uses the part %s, which none of its messages has", r.Name, name)
			}
		}
	}
}

func TestARemedyIsInTheErrorsOwnTerms(t *testing.T) {
	says := func(reason string, e reasons.Error, want string) {
		t.Helper()
		if got := reasons.Named(reason).RemedyFor(e); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
	says("class_not_found", reasons.Error{Text: "Could not find\nclass ::ntp::config for web01", Manifest: "/code/site.pp:3", Environment: "qa"},
		"spelling of ntp::config in /code/site.pp:3. Then see that the module ntp is in qa")
	says("stdlib_function_removed", reasons.Error{Manifest: "/code/modules/ntp/manifests/init.pp:8"}, "Update the module ntp,")
	says("server_refused", reasons.Error{Text: "Request to https://cfg.example.com:8140/puppet/v3 failed"}, "runs on cfg.example.com,")
	says("certificate_unsigned", reasons.Error{Node: "web01"}, "`puppetserver ca sign --certname web01`")
	says("certificate_unsigned", reasons.Error{}, "`puppetserver ca sign --certname NODE`")
	says("node_request_forbidden", reasons.Error{BeforePuppet4: true}, "/node/<certname> and /catalog")
	// What a report says stays one word of the command.
	says("service_failed", reasons.Error{Subject: "Service[a; rm `b`]"}, "`journalctl -u 'a; rm '\\''b'\\'''`")
}

func TestTheManualHasWhatTheCatalogueSays(t *testing.T) {
	written, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(written), "\n## Certificates")
	var want strings.Builder
	want.WriteString(introduction)
	cell := strings.NewReplacer("|", `\|`, "$", `\$`, "*", `\*`)
	for _, chapter := range reasons.Chapters() {
		fmt.Fprintf(&want, "\n## %s\n\n| Reason | What went wrong | What to do |\n|---|---|---|\n", chapter.Title)
		for _, r := range chapter.Reasons {
			stretches := strings.Split(r.RemedyFor(reasons.Error{}), "`")
			for i, stretch := range stretches {
				if stretches[i] = cell.Replace(stretch); i%2 == 1 {
					stretches[i] = strings.ReplaceAll(stretch, "|", `\|`)
				}
			}
			fmt.Fprintf(&want, "| `%s` | %s | %s |\n", r.Name, r.Title, strings.Join(stretches, "`"))
		}
	}
	if *update {
		if err := os.WriteFile(manualPath, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(written), want.String()); diff != "" {
		t.Errorf("run go test ./internal/diagnose/reasons -update (-manual +catalogue):\n%s", diff)
	}
}
