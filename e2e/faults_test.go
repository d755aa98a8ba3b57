package e2e_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/testenv"
)

// docs/delivery.md has the command for the long form.
var (
	faultRuns  = flag.Int("faults.runs", 600, "how many runs to send")
	faultCount = flag.Int("faults.count", 0, "how many faults to inject; 0 is one of each kind")
	faultSeed  = flag.Uint64("faults.seed", 1, "the seed of their order and timing")
)

// rig is the built commands, and the means to break them. Its pauses place the faults, and wait for nothing.
type rig struct {
	*testing.T
	random                 *rand.Rand
	serveArgs, shipperArgs []string
	data, reportsDir, url  string
	server, shipper        *daemon
	faults                 map[string]func()
}

func TestEveryAcknowledgedRunIsStoredOnce(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		disk, nats := testenv.NewDisk(t, fmt.Sprint(64+*faultRuns/200, "m")), testenv.FreeAddress(t)
		r := newRig(t, string(disk), nats, "--nats-listen", nats)
		r.faults["kill -9 ClickHouse"] = r.killEngine
		r.faults["fill the disk"] = func() {
			defer disk.Fill(t)()
			r.pause(3 * time.Second)
		}
		r.breakTheFirstStart()
		r.play()
	})
	t.Run("external", func(t *testing.T) {
		t.Parallel()
		nats := strings.TrimPrefix(testenv.NATS(t, "127.0.0.1:0"), "nats://")
		writer, reader := testenv.Database(t)
		toNATS, toClickHouse := newProxy(t, nats), newProxy(t, hostOf(writer))
		r := newRig(t, t.TempDir(), nats, "--nats", toNATS.Listen, "--clickhouse", toClickHouse.inPlaceOf(writer), "--clickhouse-reader", reader)
		r.addNetworkFaults("the server and NATS", toNATS)
		r.addNetworkFaults("the server and ClickHouse", toClickHouse)
		r.play()
	})
}

func newRig(t *testing.T, data, nats string, flags ...string) *rig {
	listen, toNATS := testenv.FreeAddress(t), newProxy(t, nats)
	r := &rig{T: t, random: rand.New(rand.NewPCG(*faultSeed, 0)), data: data, reportsDir: t.TempDir(), url: "http://" + listen}
	r.serveArgs = append([]string{"runtrail", "serve", "--data", data, "--listen", listen, "--retention=0", "--rules-interval=0"}, flags...)
	r.shipperArgs = []string{"runtrail-shipper", "--nats", toNATS.Listen, "--spool", t.TempDir(), "--reports-dir", r.reportsDir}
	r.faults = map[string]func(){
		"kill -9 the server":  func() { r.restartServer(syscall.SIGKILL) },
		"SIGTERM the server":  func() { r.restartServer(syscall.SIGTERM) },
		"kill -9 the shipper": func() { r.restartShipper(syscall.SIGKILL) },
		"SIGTERM the shipper": func() { r.restartShipper(syscall.SIGTERM) },
		"kill -9 the server twice": func() {
			r.restartServer(syscall.SIGKILL)
			r.pause(time.Second)
			r.restartServer(syscall.SIGKILL)
		},
	}
	r.addNetworkFaults("the shipper and NATS", toNATS)
	return r
}

func (r *rig) addNetworkFaults(between string, p proxy) {
	for how, begin := range map[string]func(direction string) (end func()){"cut": p.cut, "stall": p.stall, "slow": p.slow} {
		r.faults[how+" between "+between] = func() {
			defer begin([]string{"upstream", "downstream"}[r.random.IntN(2)])()
			r.pause(2 * time.Second)
		}
	}
}

// pause lasts between half of the time and all of it.
func (r *rig) pause(longest time.Duration) {
	time.Sleep(longest/2 + time.Duration(r.random.Int64N(int64(longest/2))))
}

func (r *rig) restart(d **daemon, signal syscall.Signal, args []string) {
	if *d != nil {
		err := (*d).stop(signal)
		if status := (*d).ProcessState.Sys().(syscall.WaitStatus); signal == syscall.SIGTERM && err != nil || signal == syscall.SIGKILL && status.Signal() != signal {
			r.Fatalf("after %v, %s ended with %v", signal, args[0], (*d).ProcessState)
		}
	}
	*d = start(r.T, args...)
}

func (r *rig) restartServer(signal syscall.Signal) {
	r.restart(&r.server, signal, r.serveArgs)
}

func (r *rig) restartShipper(signal syscall.Signal) {
	r.restart(&r.shipper, signal, r.shipperArgs)
	testenv.Eventually(r.T, "the shipper is running", func() bool { return r.shipper.output.String() != "" })
}

func (r *rig) killEngine() { _ = syscall.Kill(engineOf(r.T, r.server), syscall.SIGKILL) }

// breakTheFirstStart kills the server as its engine starts, and then it and the engine at several points of the migrations.
func (r *rig) breakTheFirstStart() {
	r.restartServer(syscall.SIGKILL)
	engineOf(r.T, r.server)
	r.restartServer(syscall.SIGKILL)
	r.killEngine()
	for i, tables := range []int{1, 2 + r.random.IntN(10), 12 + r.random.IntN(10)} {
		for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Millisecond) {
			if made, _ := filepath.Glob(filepath.Join(r.data, "clickhouse", "metadata", "runtrail", "*.sql")); len(made) >= tables {
				break
			} else if time.Now().After(deadline) {
				r.Fatalf("the migrations have made only %d tables", len(made))
			}
		}
		if i == 1 {
			r.killEngine()
		} else {
			r.restartServer(syscall.SIGKILL)
		}
	}
}

// play sends a share of the runs before each fault, so that the fault meets them on their way.
func (r *rig) play() {
	if r.server == nil {
		r.restartServer(syscall.SIGKILL)
	}
	r.restartShipper(syscall.SIGKILL)
	var plan []string
	for kinds := slices.Sorted(maps.Keys(r.faults)); len(plan) < max(1, *faultCount); plan = append(plan, kinds...) {
		r.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	}
	if *faultCount > 0 {
		plan = plan[:*faultCount]
	}

	began, senders := time.Now(), startSenders(r.T, r.url, r.reportsDir, *faultRuns)
	for i, fault := range plan {
		r.waitUntilReady()
		senders.release((i + 1) * *faultRuns / len(plan))
		time.Sleep(time.Duration(r.random.IntN(600)) * time.Millisecond)
		r.faults[fault]()
	}
	r.waitUntilReady()
	senders.finish()
	s := testenv.Connect(r.T, r.url)
	testenv.Eventually(r.T, "all runs are stored", func() bool {
		result, err := s.SQL(r.Context(), "SELECT count() FROM runs")
		return err == nil && string(result.Rows[0][0]) == fmt.Sprint(*faultRuns)
	})
	r.restartShipper(syscall.SIGTERM)
	expectNumberedRuns(r.T, s, *faultRuns)

	if runtime.GOOS == "linux" && !slices.Contains(r.serveArgs, "--clickhouse") && enginesIn(r.data) == 0 {
		r.Error("the engine that runs is not found")
	}
	if err := r.server.stop(syscall.SIGTERM); err != nil {
		r.Errorf("SIGTERM: %v", err)
	}
	testenv.Eventually(r.T, "no engine is left", func() bool { return enginesIn(r.data) == 0 })
	r.Logf("%d runs, %d faults of %d kinds, %d posts sent again, in %v", *faultRuns, len(plan), len(r.faults), senders.retries.Load(), time.Since(began).Round(time.Second))
}

func (r *rig) waitUntilReady() {
	r.server.printed(r.T, "Dashboard")
	testenv.Eventually(r.T, "the server is ready", func() bool { return testenv.Get(r.T, r.url+"/readyz") == "ok\n" })
}
