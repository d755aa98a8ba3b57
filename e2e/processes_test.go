package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

func needProc(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it looks at processes through Linux's /proc")
	}
}

func childrenOf(d *daemon) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", d.Process.Pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(content)) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
	}
	return pids
}

func commandOf(pid int) string {
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(arguments)
}

func isEngine(pid int) bool { return strings.Contains(commandOf(pid), "__clickhouse") }

// enginesIn goes by the data folder, because process ids come round again in a long test.
func enginesIn(data string) (count int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if pid, _ := strconv.Atoi(filepath.Base(process)); isEngine(pid) && strings.Contains(commandOf(pid), data) {
			count++
		}
	}
	return count
}

func engineOf(t *testing.T, server *daemon) (pid int) {
	t.Helper()
	needProc(t)
	testenv.Eventually(t, "the server has an engine", func() bool {
		children := childrenOf(server)
		i := slices.IndexFunc(children, isEngine)
		if i >= 0 {
			pid = children[i]
		}
		return i >= 0
	})
	return pid
}

// peakMemory is in MiB.
func peakMemory(t *testing.T, d *daemon) int {
	t.Helper()
	needProc(t)
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		t.Fatal(err)
	}
	return kib >> 10
}
