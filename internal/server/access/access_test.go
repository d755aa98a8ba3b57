package access_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/internal/testenv"
)

func nameOf(guard *access.Guard, prepare func(*http.Request)) string {
	request := httptest.NewRequest(http.MethodGet, "/", nil) // It comes from 192.0.2.1.
	prepare(request)
	visitor, _ := guard.Identify(request, access.Read)
	return visitor.Name
}

func as(name, password string) func(*http.Request) {
	return func(r *http.Request) { r.SetBasicAuth(name, password) }
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFilesAreFollowed(t *testing.T) {
	ann := string(must(os.ReadFile(testenv.Htpasswd(t, "ann"))))
	log, settings := testenv.NewOutput(t), access.Settings{
		Htpasswd: testenv.WriteFile(t, "htpasswd", "\uFEFF# People\r\n\r\n"+strings.TrimSpace(ann)+" \r\n"), Tokens: testenv.WriteFile(t, "tokens", "# Scripts"),
	}
	guard := must(access.NewGuard(settings, log.Logger()))
	if got := nameOf(guard, as("ann", "ann-secret")) + nameOf(guard, as("ann", "wrong")) + nameOf(guard, as("bob", "ann-secret")); got != "ann" {
		t.Errorf("let in %q", got)
	}

	token := must(access.AddToken(settings.Tokens, "script", access.Read))
	bearer := func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
	testenv.Eventually(t, "the token counts", func() bool { return nameOf(guard, bearer) == "script" })
	if _, err := access.AddToken(settings.Tokens, "script", access.Admin); err == nil || strings.Contains(string(must(os.ReadFile(settings.Tokens))), token) {
		t.Errorf("the file has the token, or its name twice: %v", err)
	}

	_ = os.WriteFile(settings.Tokens, []byte("a mistake"), 0o600)
	testenv.Eventually(t, "the token is shut out", func() bool { return nameOf(guard, bearer) == "" })
	log.WaitFor(t, "tokens:1: expected a name")
}

func TestRemovalTakesEffectWhateverElseIsInTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "people")
	htpasswd := func(args ...string) {
		if output, err := exec.Command("htpasswd", args...).CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
			testenv.SkipOutsideCI(t, "htpasswd is not installed")
		} else if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	htpasswd("-cbB", path, "ann", "first")
	htpasswd("-bB", path, "bob", "pässword: 2")
	settings := access.Settings{Htpasswd: path}
	guard := must(access.NewGuard(settings, testenv.Log(t)))
	awaitIn := func(want string) {
		t.Helper()
		testenv.Eventually(t, "those let in are "+want, func() bool {
			return nameOf(guard, as("ann", "first"))+nameOf(guard, as("bob", "pässword: 2"))+nameOf(guard, as("eve", "third")) == want
		})
	}
	awaitIn("annbob")

	htpasswd("-b", path, "eve", "third") // Its default is not bcrypt.
	htpasswd("-D", path, "bob")
	awaitIn("ann")
	if got := fmt.Sprint(guard.Mistakes()); !strings.Contains(got, `people:2: "eve" is shut out: its password is not hashed with bcrypt`) {
		t.Errorf("its mistakes are %s", got)
	}
	guard = must(access.NewGuard(settings, testenv.Log(t)))
	awaitIn("ann")

	htpasswd("-bB", path, "eve", "third")
	htpasswd("-bB", path, "ann", "changed")
	awaitIn("eve")
	if mistakes := guard.Mistakes(); mistakes != nil {
		t.Errorf("its mistakes are %v", mistakes)
	}

	_ = os.Remove(path)
	awaitIn("")
}

func TestAnAdminsNameInOtherCapitalsIsPointedOut(t *testing.T) {
	const want = "--admins names Ann and not ann"
	log := testenv.NewOutput(t)
	guard := must(access.NewGuard(access.Settings{Htpasswd: testenv.Htpasswd(t, "ann", "bob", "Bob"), Admins: []string{"Ann", "Bob"}}, log.Logger()))
	for _, got := range []string{log.String(), fmt.Sprint(guard.Mistakes()), guard.WhyNoAdmin(access.Visitor{Name: "ann"})} {
		if !strings.Contains(got, want) || strings.Contains(got, "bob") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAProxysHeaderCountsOnlyFromTheProxy(t *testing.T) {
	names := func(proxies string, headers ...string) string {
		var network access.Network
		if err := network.UnmarshalText([]byte(proxies)); err != nil {
			t.Fatal(err)
		}
		guard := must(access.NewGuard(access.Settings{ProxyHeader: "x-user", TrustedProxies: []access.Network{network}}, testenv.Log(t)))
		return nameOf(guard, func(r *http.Request) {
			r.Header["X-User"], r.Header["X-Forwarded-For"] = headers, []string{proxies}
		})
	}
	if got := names("192.0.2.1", "a") + names("192.0.2.0/24", "b") + names("192.0.2.2", "stranger") + names("192.0.2.1", "forged", "c"); got != "ab" {
		t.Errorf("let in %q", got)
	}
}

func TestMistakesAreNamedAndNotQuoted(t *testing.T) {
	refused := func(settings access.Settings, want string) {
		t.Helper()
		if _, err := access.NewGuard(settings, testenv.Log(t)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(access.Settings{Htpasswd: testenv.WriteFile(t, "people", "\nann:$apr1$hunter2")}, `people:2: "ann" is shut out: its password is not hashed with bcrypt`)
	refused(access.Settings{ReportsHtpasswd: testenv.WriteFile(t, "senders", "hunter2")}, "senders:1: expected a name")
	refused(access.Settings{Htpasswd: testenv.Htpasswd(t, "ann", "ann")}, "the same name")
	refused(access.Settings{Tokens: testenv.WriteFile(t, "tokens", "a:v2:read:hunter2")}, "this release")
	refused(access.Settings{Tokens: "missing"}, "--tokens: open missing")
	refused(access.Settings{ProxyHeader: "X-User"}, "--trusted-proxies")
	refused(access.Settings{Admins: []string{"ann"}}, "--htpasswd")
}
