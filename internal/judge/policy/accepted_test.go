package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/judge/policy"
)

func read(t *testing.T, content string) ([]policy.Acceptance, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "accepted.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return policy.ReadAccepted(path)
}

// Sites keep files like this. If the test fails, change the code, not the text.
const version1 = `version: 1
accepted:
  - match: {kind: fallback, impact: none, cause: forbidden, labels: {role: mail, os.release.major: 12}}
    reason: &why On purpose.
    expires: 2027-06-30
  - match:
      certname: ci*
      environment: production
      message: Exec[prune-*]
    reason: *why
    expires: 2027-03-01T12:00:00+02:00
`

func TestVersion1IsStillUnderstoodHoweverItIsSaved(t *testing.T) {
	want := []policy.Acceptance{
		{
			Match:  policy.Match{"kind": "fallback", "impact": "none", "cause": "forbidden", "labels.role": "mail", "labels.os.release.major": "12"},
			Reason: "On purpose.", Expires: time.Date(2027, 6, 30, 0, 0, 0, 0, time.UTC),
		},
		{
			Match:  policy.Match{"certname": "ci*", "environment": "production", "message": "Exec[prune-*]"},
			Reason: "On purpose.", Expires: time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC),
		},
	}
	for _, content := range []string{version1, "\uFEFF---\r\n" + strings.ReplaceAll(version1, "\n", "\r\n")} {
		got, err := read(t, content)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestJoinedFilesAreReadWhole(t *testing.T) {
	if got, err := read(t, version1+"---\n"+version1); err != nil || len(got) != 4 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAFileMayAcceptNothing(t *testing.T) {
	for _, content := range []string{"", "---\n", "# none yet\n", "accepted:\n", "version: 1\naccepted: []\n"} {
		if got, err := read(t, content); err != nil || len(got) > 0 {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	refused := func(old, changed, want string) {
		t.Helper()
		if _, err := read(t, strings.Replace(version1, old, changed, 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("version: 1", "version: 2", `:1: this Runtrail reads version 1 of the format, not "2"`)
	refused("kind: fallback", "kind: fallbak", `:3: unknown kind "fallbak"`)
	refused("certname:", "node:", `:7: unknown key "node"`)
	refused("certname: ci*", "certname:", ":7: certname has no value")
	refused("certname: ci*", "certname: [a, b]", ":7: certname takes one value")
	refused("    expires: 2027-06-30\n", "", ":3: the entry has no expires")
	refused("2027-06-30", "next year", ":5: expires must be a date")
	refused("&why On purpose.", `&why " "`, ":4: the reason must be some text")
	refused(version1, "accepted: [{match: {}, reason: x, expires: 2027-01-01}]", "would accept everything")
}
