package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
)

// ClusterName is that of the cluster of [Shards].
const ClusterName = "runs"

// allSharded has [Start] put every test's server on two shards.
var allSharded = os.Getenv("TEST_SHARDED") != ""

var (
	closeAtEnd []func()
	oneServer  = sync.OnceValues(func() (*chdb.Engine, error) { return startEngine("", nil) })
	twoShards  = sync.OnceValues(startShards)
)

// Main is the TestMain of a package whose tests use ClickHouse.
func Main(m *testing.M) {
	chdb.MainIfChild()
	m.Run()
	for _, end := range closeAtEnd {
		end()
	}
}

var starting sync.Mutex

// startEngine takes files to add to its configuration, by their paths in its folder.
func startEngine(nativePort string, files map[string]string) (*chdb.Engine, error) {
	starting.Lock()
	defer starting.Unlock()
	dir, err := os.MkdirTemp("", "runtrail-test-")
	if err != nil {
		return nil, err
	}
	for path, content := range files {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return nil, err
		}
	}
	engine, err := chdb.Start(context.Background(), chdb.Options{Dir: dir, NativePort: nativePort, Log: slog.Default()})
	if err == nil {
		closeAtEnd = append(closeAtEnd, engine.Close, func() { _ = os.RemoveAll(dir) })
	}
	return engine, err
}

// clusterXML is that of docs/scaling.md, but for its addresses.
const clusterXML = `<clickhouse>
	<remote_servers><runs>
		<secret>%s</secret>
		<shard><replica><host>127.0.0.1</host><port>%s</port></replica></shard>
		<shard><replica><host>127.0.0.1</host><port>%s</port></replica></shard>
	</runs></remote_servers>
</clickhouse>`

// usersXML likewise has the manual's profile, and no more than its grants.
const usersXML = `<clickhouse>
	<profiles><default><distributed_product_mode>global</distributed_product_mode></default></profiles>
	<users><writer><grants>
		<query>GRANT ALL ON runtrail*.*</query>
		<query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree, TABLE ENGINE ON Distributed</query>
		<query>GRANT SELECT ON system.clusters</query>
		<query>GRANT SELECT ON system.parts</query>
		<query>GRANT REMOTE ON *.*</query>
	</grants></writer></users>
</clickhouse>`

func startShards() (shards [2]*chdb.Engine, err error) {
	var ports [2]string
	for i := range ports {
		if ports[i], err = claimPort(); err != nil {
			return shards, err
		}
	}
	files := map[string]string{"config.d/cluster.xml": fmt.Sprintf(clusterXML, rand.Text(), ports[0], ports[1]), "users.d/cluster.xml": usersXML}
	for i, port := range ports {
		if shards[i], err = startEngine(port, files); err != nil {
			return shards, err
		}
		users, _ := os.ReadFile(filepath.Join(shards[0].Dir, "users.xml")) // So that both have the same passwords.
		files["users.d/0-passwords.xml"] = string(users)
	}
	return shards, nil
}

func newName() string { return "runtrail_" + strings.ToLower(rand.Text()) }

// Database returns the URLs of a database that does not exist yet.
func Database(t testing.TB) (writer, reader string) {
	t.Helper()
	engine, err := oneServer()
	if err != nil {
		t.Fatal(err)
	}
	name := newName()
	return engine.WriterURL(name), engine.ReaderURL(name)
}

// Shards is [Database] on a cluster of two. The URLs list both.
func Shards(t testing.TB) (writer, reader string) {
	t.Helper()
	shards, err := twoShards()
	if err != nil {
		t.Fatal(err)
	}
	return databaseOn(shards)
}

// OwnShards is [Shards] on a cluster that no other test uses.
func OwnShards(t testing.TB) (writer, reader string, stopSecond func()) {
	t.Helper()
	shards, err := startShards()
	if err != nil {
		t.Fatal(err)
	}
	writer, reader = databaseOn(shards)
	return writer, reader, shards[1].Close
}

func databaseOn(shards [2]*chdb.Engine) (writer, reader string) {
	name := newName()
	_, second, _ := strings.Cut(shards[1].WriterURL(name), "@")
	both := strings.NewReplacer("/"+name, ","+second)
	return both.Replace(shards[0].WriterURL(name)), both.Replace(shards[0].ReaderURL(name))
}

// SecondShard returns the URL of [Shards] without its first host.
func SecondShard(url string) string { return regexp.MustCompile(`@[^,]+,`).ReplaceAllString(url, "@") }

// Exec runs a statement in the ClickHouse at url.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	db, err := store.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Exec(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

// ExecOnRows is [Exec] for a statement that a Distributed table does not pass on to its shards.
func ExecOnRows(t testing.TB, url, statement string) {
	t.Helper()
	if allSharded {
		table := regexp.MustCompile(`stored_\w+`).FindString(statement)
		statement = strings.Replace(statement, table, table+store.ShardSuffix, 1)
		Exec(t, SecondShard(url), statement)
	}
	Exec(t, url, statement)
}
