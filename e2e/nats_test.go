package e2e_test

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/testenv"
)

// buildNATS builds the makers' own program, of the version in go.mod.
var buildNATS = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", filepath.Join(binDir, "nats-server"), "github.com/nats-io/nats-server/v2").CombinedOutput()
})

func needNATS(t *testing.T) {
	t.Helper()
	if output, err := buildNATS(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// startNATSCluster returns three servers by their names, once they can hold a stream.
func startNATSCluster(t *testing.T) (url string, servers map[string]*daemon) {
	t.Helper()
	needNATS(t)
	var clients, routes, monitors []string
	for range 3 {
		clients, routes, monitors = append(clients, testenv.FreeAddress(t)), append(routes, testenv.FreeAddress(t)), append(monitors, testenv.FreeAddress(t))
	}
	servers = map[string]*daemon{}
	for i := range 3 {
		name := fmt.Sprint("nats", i)
		servers[name] = start(t, "nats-server", "--config", testenv.WriteFile(t, "nats.conf", fmt.Sprintf(`
			server_name: %s, listen: %q, http: %q
			jetstream {store_dir: %q, sync_interval: always}
			cluster {name: runtrail, listen: %q, routes: ["nats://%s"]}`,
			name, clients[i], monitors[i], t.TempDir(), routes[i], strings.Join(routes, `", "nats://`))))
	}
	for _, monitor := range monitors {
		awaitHealth(t, "http://"+monitor+"/healthz")
	}
	url = strings.Join(clients, ",")
	awaitThreeReplicas(t, url)
	return url, servers
}

// awaitThreeReplicas is needed because the servers are healthy before their leader knows what room each has.
// A cluster that is forming can leave a request unanswered, so no try shares a connection or a stream with the last.
func awaitThreeReplicas(t *testing.T, url string) {
	t.Helper()
	testenv.Eventually(t, "the cluster can place three replicas", func() bool {
		q, name := (&testenv.Runtrail{NATSURL: url}).Queue(t), rand.Text()
		_, err := q.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Replicas: 3})
		if err == nil {
			err = q.DeleteStream(t.Context(), name)
		}
		if err != nil {
			t.Logf("asked %s for a stream: %v", q.Conn().ConnectedServerName(), err)
		}
		return err == nil
	})
}
