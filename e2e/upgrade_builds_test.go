package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
)

// releasedVariable names the runtrail command of release 5689e58.
const releasedVariable = "RUNTRAIL_RELEASED"

// build is the path of a runtrail command, which has its shipper beside it.
type build string

func todaysBuild() build { return build(filepath.Join(binDir, "runtrail")) }

func releasedBuild(t *testing.T) build {
	t.Helper()
	path := os.Getenv(releasedVariable)
	if path == "" {
		t.Skip("set " + releasedVariable + " to the released runtrail command")
	}
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		t.Fatalf("%s must be the absolute path of a command, and is %s", releasedVariable, path)
	}
	return build(path)
}

func (b build) command(args ...string) *exec.Cmd { return exec.Command(string(b), args...) }

func (b build) shipper(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(filepath.Dir(string(b)), "runtrail-shipper"), args...)
}

// buildServer is a "runtrail serve" of either build.
type buildServer struct {
	served
	build build
	ended chan struct{}
}

// launch starts a server in a folder that has its data in data/, and does not wait for it.
func (b build) launch(t *testing.T, dir string, flags ...string) *buildServer {
	t.Helper()
	cmd := b.command(append([]string{"serve", "--data=" + filepath.Join(dir, "data"), "--retention=0", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0"}, flags...)...)
	cmd.Dir = dir
	s := &buildServer{served: served{daemon: launch(t, cmd)}, build: b, ended: make(chan struct{})}
	go func() {
		_ = s.wait() // The test shows its output.
		close(s.ended)
	}()
	return s
}

func (s *buildServer) isListening() bool { return strings.Contains(s.output.String(), "Dashboard:") }

// await fails at once if the server ends first.
func (s *buildServer) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	testenv.Eventually(t, what, func() bool {
		select {
		case <-s.ended:
			t.Fatalf("%s ended before %s", s.build, what)
		default:
		}
		return done()
	})
}

// awaitClosely is for a moment that passes within milliseconds.
func (s *buildServer) awaitClosely(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.After(5 * time.Minute); !done(); {
		select {
		case <-s.ended:
			t.Fatalf("%s ended by itself", s.build)
		case <-deadline:
			t.Fatalf("%s does not get on", s.build)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// connect waits until the server listens. The token may be empty.
func (s *buildServer) connect(t *testing.T, token string) *buildServer {
	t.Helper()
	s.await(t, "it listens", s.isListening)
	url := s.printed(t, "Dashboard")
	client, err := api.NewClient(api.Login{Server: url, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	s.Runtrail = &testenv.Runtrail{Client: client, URL: url, NATSURL: s.printed(t, "Shippers")}
	return s
}

// kill ends the server and its engine as a power cut would, and returns once neither can write.
func (s *buildServer) kill(t *testing.T) {
	t.Helper()
	needProc(t)
	children := childrenOf(s.daemon)
	for _, child := range children {
		_ = syscall.Kill(child, syscall.SIGSTOP) // So that the server does not see it end, and start another.
	}
	_ = s.Process.Kill()
	for _, child := range children {
		_ = syscall.Kill(child, syscall.SIGKILL)
		testenv.Eventually(t, "the engine has ended", func() bool { return !isEngine(child) })
	}
	<-s.ended
}

// drain returns once all that is queued is stored.
func (s *buildServer) drain(t *testing.T) {
	t.Helper()
	s.await(t, "the queue is empty", func() bool {
		var delivery struct {
			Queued *int `json:"queued_messages"`
		}
		return s.Get(t.Context(), "/api/v1/delivery", &delivery) == nil && delivery.Queued != nil && *delivery.Queued == 0
	})
}

// judgeNews returns once the judge has done what it had noted itself. It is told of no earlier run, which would hide one that it missed.
func (s *buildServer) judgeNews(t *testing.T) { s.judgeSince(t, time.Now()) }

// judgeAll has every stored run judged anew.
func (s *buildServer) judgeAll(t *testing.T) { s.judgeSince(t, time.Time{}) }

func (s *buildServer) judgeSince(t *testing.T, since time.Time) {
	t.Helper()
	s.drain(t)
	s.await(t, "the stored runs have today's diagnosis", func() bool {
		log := s.output.String()
		return !strings.Contains(log, "diagnosing stored runs again") || strings.Contains(log, "all stored runs have been diagnosed again")
	})
	must(t, s.Finish(t.Context(), since))
}

// awaitRules returns once each rule has been evaluated after that time.
func (s *buildServer) awaitRules(t *testing.T, after time.Time) {
	t.Helper()
	s.await(t, "the rules have run", func() bool {
		var page struct {
			Rules []struct {
				EvaluatedAt time.Time `json:"evaluated_at"`
			}
		}
		done := s.Get(t.Context(), "/api/v1/alerts", &page) == nil && len(page.Rules) > 0
		for _, rule := range page.Rules {
			done = done && rule.EvaluatedAt.After(after)
		}
		return done
	})
}

// awaitNextSecond parts what came before from what comes after, for a store that notes arrivals in whole seconds.
func awaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }
