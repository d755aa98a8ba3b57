package hiera_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/input/hiera"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func parseOne(t *testing.T, text string) hiera.Lookup {
	t.Helper()
	lookups, err := hiera.Parse([]byte(text))
	if len(lookups) != 1 {
		t.Fatalf("%d lookups, %v in:\n%s", len(lookups), err, text)
	}
	return lookups[0]
}

func TestRealLookupsAsTextAndJSON(t *testing.T) {
	shows := func(name, want string) {
		t.Helper()
		lookup := parseOne(t, string(samples.Text(t, "lookups/"+name+".txt")))
		if got := fmt.Sprint(lookup.Key, " ", lookup.EmptyVariables(), " ", path.Base(lookup.AnsweredBy()[0])); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		if diff := cmp.Diff(lookup, parseOne(t, string(samples.Text(t, "lookups/"+name+".json")))); diff != "" {
			t.Errorf("%s (-text +JSON):\n%s", name, diff)
		}
	}
	shows("empty-fact", "group [facts.node_name] common.yaml")
	shows("empty-certname", "group [trusted.certname] common.yaml")
	shows("no-per-node-file", "group [] common.yaml")
	shows("good", "group [] batch01.example.test.yaml")
}

// explained writes a lookup as Puppet does. Each level is a template and the path that it came to.
func explained(levels ...[2]string) string {
	var text strings.Builder
	text.WriteString("Searching for \"key\"\n")
	for i, level := range append(levels, [2]string{"common.yaml", "common.yaml"}) {
		fmt.Fprintf(&text, "  Hierarchy entry \"level %d\"\n    Path \"/code/data/%s\"\n      Original path: \"%s\"\n      Path not found\n", i, level[1], level[0])
	}
	return text.String()
}

func TestTheEmptyVariablesOfAnyHierarchyAreFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 500 {
		var levels [][2]string
		want := []string{}
		for i := range 1 + random.IntN(3) {
			template := pick("nodes/%{V}.yaml", "%{V}.yaml", "site/%{V}/common.yaml", "%{V}/all.yaml", "os/family-%{V}.yaml", "%{V}_overrides.eyaml")
			name := fmt.Sprintf(pick("facts.v%d", "::v%d", "trusted.extensions.v%d", `facts."v.%d"`), i)
			value := pick("", "", "web01.example.test", "RedHat", "7", "a-b")
			if value == "" {
				want = append(want, name)
			}
			levels = append(levels, [2]string{strings.Replace(template, "V", name, 1), strings.Replace(template, "%{V}", value, 1)})
		}
		if text := explained(levels...); !slices.Equal(parseOne(t, text).EmptyVariables(), want) {
			t.Fatalf("got %v, want %v from:\n%s", parseOne(t, text).EmptyVariables(), want, text)
		}
	}
}

func TestAPathThatFitsTwoReadingsIsSettledByOtherLevels(t *testing.T) {
	both := [2]string{"%{site}/%{role}/all.yaml", "ams/all.yaml"}
	if got := parseOne(t, explained(both)).Locations[0]; !got.Ambiguous || len(got.Empty) != 2 {
		t.Errorf("alone it reads %+v", got)
	}
	if got := parseOne(t, explained(both, [2]string{"site/%{site}.yaml", "site/ams.yaml"})).Locations[0]; got.Ambiguous || !slices.Equal(got.Empty, []string{"role"}) {
		t.Errorf("beside another level it reads %+v", got)
	}
}

func TestOtherShapesOfHierarchy(t *testing.T) {
	for _, c := range []struct{ template, path, want string }{
		{"nodes/%{::fqdn}", "/code/hieradata/nodes/.yaml", "::fqdn"},
		{"nodes/%{::fqdn}", "/code/hieradata/nodes/a.example.test.yaml", ""},
		{"%{site}/common.yaml", "/code/data/common.yaml", "site"},
		{"%{site}/common.yaml", "/code/data/ams/common.yaml", ""},
		{"../shared/%{role}.yaml", "/code/shared/.yaml", "role"},
		{"../shared/%{role}.yaml", "/code/shared/db.yaml", ""},
		{"data/%{role}.yaml", "/code/data/db.yaml", ""},
	} {
		text := fmt.Sprintf("Searching for \"key\"\nPath %q\nOriginal path: %q\nPath not found\n", c.path, c.template)
		if got := strings.Join(parseOne(t, text).EmptyVariables(), " "); got != c.want {
			t.Errorf("%s as %s: got %q, want %q", c.template, c.path, got, c.want)
		}
	}
}

func TestAPastedLookupReadsLikeAWholeOne(t *testing.T) {
	text := string(samples.Text(t, "lookups/empty-fact.txt"))
	for name, pasted := range map[string]string{
		"without its head": text[strings.LastIndex(text, "Environment Data"):],
		"prefixed":         "puppet_1  | " + strings.ReplaceAll(text, "\n", "\npuppet_1  | "),
		"typeset":          strings.ReplaceAll(strings.ReplaceAll(text, ` "`, " “"), `"`, "”"),
	} {
		if diff := cmp.Diff(parseOne(t, text), parseOne(t, pasted)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAValueThatLooksUpAnotherKeyIsStillFound(t *testing.T) {
	lookups, err := hiera.Parse([]byte(`Searching for "url"
  Path "/code/data/web.yaml"
    Original path: "web.yaml"
    Interpolation on "https://%{lookup('host')}"
      Searching for "host"
        Path "/code/data/common.yaml"
          Original path: "common.yaml"
          Found key: "host" value: "a"
    Found key: "url" value: "https://a"
`))
	if err != nil || fmt.Sprint(lookups[0].AnsweredBy(), lookups[1].AnsweredBy()) != "[/code/data/web.yaml] [/code/data/common.yaml]" {
		t.Errorf("got %+v, %v", lookups, err)
	}
}

func TestACutLookupSaysSo(t *testing.T) {
	for _, name := range []string{"lookups/empty-fact.txt", "lookups/empty-fact.json"} {
		text := string(samples.Text(t, name))
		if _, err := hiera.Parse([]byte(text[:strings.LastIndex(text, "Per-node")+20])); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	samples.Seed(f, "lookups/*", "pastes/*lookup*")
	f.Fuzz(func(t *testing.T, text []byte) {
		lookups, _ := hiera.Parse(text)
		for _, lookup := range lookups {
			for _, location := range lookup.Locations {
				if slices.ContainsFunc(location.Empty, func(name string) bool { return !strings.Contains(location.Template, name) }) {
					t.Errorf("%q has no variables %q", location.Template, location.Empty)
				}
			}
		}
	})
}
