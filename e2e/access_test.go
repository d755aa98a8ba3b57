package e2e_test

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
)

// Each start has a second mistake, which ends it after the check and before it listens there.
func TestOffLoopbackTakesAuthenticationOrPlainWords(t *testing.T) {
	t.Parallel()
	http := []string{"--listen=0.0.0.0:0", "--tls-cert=missing", "--tls-key=missing"}
	nats := []string{"--listen=127.0.0.1:0", "--nats-listen=0.0.0.0:0", "--nats-ca=README.md"}
	fails := func(want string, listener []string, flags ...string) {
		t.Helper()
		expect(t, command(slices.Concat([]string{"runtrail", "serve", "--data", t.TempDir()}, listener, flags)...), 1, want)
	}
	fails("--allow-unauthenticated-http", http)
	fails("read --tls-cert", http, "--allow-unauthenticated-http")
	fails("read --tls-cert", http, "--htpasswd", testenv.Htpasswd(t, "ann"))

	fails("no private key in", nats, "--ssldir", t.TempDir())
	if _, err := (puppetssl.Settings{}).Read(); err != nil { // On a host of a real fleet it would use that one's.
		fails("--allow-unauthenticated-nats", nats)
	}
	fails("go with --nats", nats, "--allow-unauthenticated-nats")
	fails("go with --nats", nats, "--ssldir", testenv.NewPuppetCA(t).SSLDir("runtrail").Dir)
}

func TestASecuredServerByEveryRoute(t *testing.T) {
	t.Parallel()
	ca, data, spool, tokens := testenv.NewPuppetCA(t), t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "tokens")
	for _, dir := range []string{data, spool} { // As mkdir leaves them.
		_ = os.Chmod(dir, 0o755)
	}
	ssl := ca.SSLDir("localhost", "localhost")
	token := testenv.WriteFile(t, "token", expect(t, command("runtrail", "token", "--tokens", tokens, "--right=admin", "script"), 0))
	d := start(t, "runtrail", "serve", "--data", data, "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0", "--rules-interval=0", "--ssldir", ssl.Dir,
		"--tls-cert", filepath.Join(ssl.Dir, "certs", "localhost.pem"), "--tls-key", filepath.Join(ssl.Dir, "private_keys", "localhost.pem"),
		"--tokens", tokens, "--reports-htpasswd", testenv.Htpasswd(t, "puppet"), "--redact", `hunter\d{1,9}`)
	site, trusted := strings.Replace(d.printed(t, "Dashboard"), "127.0.0.1", "localhost", 1), filepath.Join(ssl.Dir, "certs", "ca.pem")
	client := func(args ...string) []string {
		return append([]string{"RUNTRAIL_SERVER=" + site, "RUNTRAIL_SERVER_CA=" + trusted, "runtrail"}, args...)
	}
	expect(t, command("runtrail", "sql", "--server", site, "SELECT 1"), 1, "--server-ca")
	expect(t, command(client("sql", "SELECT 1")...), 1, "give a token")
	expect(t, command(client("sql", "--token=guess", "SELECT 1")...), 1, "ps shows the password", "not one in the server's --tokens")

	expect(t, command(client("import", "--token", "@"+token, testenv.WriteFile(t, "r.yaml", string(testenv.ReportWithSecrets(t, "imported"))))...), 0, "1 stored")
	withPassword, _ := url.Parse(site)
	withPassword.User = url.UserPassword("puppet", "puppet-secret")
	puppet, err := api.NewClient(api.Login{Server: withPassword.String(), CAFile: trusted})
	if err == nil {
		_, err = puppet.Report(t.Context(), testenv.ReportWithSecrets(t, "posted"))
	}
	if err != nil {
		t.Fatal(err)
	}
	// This shipper takes nothing out, which leaves that to the server.
	expect(t, command("runtrail-shipper", "--once", "--keep-diffs", "--nats", d.printed(t, "Shippers"), "--ssldir", ca.SSLDir("shipped").Dir,
		"--spool", spool, "--report", testenv.WriteFile(t, "r.yaml", string(testenv.ReportWithSecrets(t, "shipped")))), 0)

	testenv.Eventually(t, "all three are stored", func() bool {
		return strings.Contains(expect(t, command(client("sql", "--token", "@"+token, "SELECT toString(count()) || ' runs' AS n FROM runs")...), 0), "3 runs")
	})
	stored := expect(t, command(client("sql", "--token", "@"+token, "--format=jsonl", "SELECT * FROM stored_runs")...), 0)
	if strings.Contains(stored, "hunter") || strings.Count(stored, `"[diff dropped]","login [redacted]"`) != 3 {
		t.Errorf("stored:\n%s", stored)
	}
	for _, dir := range []string{data, spool} {
		testenv.Walk(dir, func(path string, info fs.FileInfo) {
			if info.Mode()&0o077 != 0 && info.Mode()&fs.ModeSymlink == 0 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
		})
	}
}

// startOwnNATS returns the address of a NATS such as a site has.
func startOwnNATS(t *testing.T, options *natsserver.Options) string {
	t.Helper()
	options.Host, options.Port, options.JetStream, options.StoreDir, options.NoSigs = "127.0.0.1", natsserver.RANDOM_PORT, true, t.TempDir(), true
	own, err := natsserver.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	own.Start()
	t.Cleanup(own.Shutdown)
	testenv.Eventually(t, "NATS is up", func() bool { return own.Addr() != nil })
	return strings.Replace(own.Addr().String(), "127.0.0.1", "localhost", 1)
}

func TestASitesOwnNATSTakesItsUsualCredentials(t *testing.T) {
	t.Parallel()
	key, _ := nkeys.CreateUser()
	public, _ := key.PublicKey()
	seed, _ := key.Seed()
	ca := testenv.NewPuppetCA(t)
	identity, err := ca.SSLDir("localhost", "localhost").Read()
	if err != nil {
		t.Fatal(err)
	}
	withUsers := startOwnNATS(t, &natsserver.Options{
		Users: []*natsserver.User{{Username: "u", Password: "hunter2"}}, Nkeys: []*natsserver.NkeyUser{{Nkey: public}},
	})
	withTLS, ssl := startOwnNATS(t, &natsserver.Options{TLSConfig: identity.ServerConfig(), TLSVerify: true, TLSTimeout: 60}), ca.SSLDir("a").Dir
	operator, creds := newOperator(t)

	// Whoever is let in gets as far as finding that there is no stream.
	const admitted = "runtrail serve creates it"
	gets := func(want string, flags ...string) {
		t.Helper()
		output := expect(t, command(append([]string{"runtrail-shipper", "--once", "--spool", t.TempDir(), "--report", "reports/changed.yaml"}, flags...)...), 1, want)
		if strings.Contains(output, "hunter") {
			t.Errorf("the password is in %s", output)
		}
	}
	gets("check the credentials", "--nats", "nats://u:hunter3@"+withUsers)
	gets(admitted, "--nats", "@"+testenv.WriteFile(t, "url", "nats://u:hunter2@"+withUsers))
	gets(admitted, "--nats", "nats://"+withUsers, "--nats-nkey", testenv.WriteFile(t, "seed", string(seed)))
	gets(admitted, "--nats", "nats://"+startOwnNATS(t, operator), "--nats-creds", creds)
	gets(admitted, "--nats", "tls://"+withTLS, "--nats-ca", ssl+"/certs/ca.pem", "--nats-cert", ssl+"/certs/a.pem", "--nats-key", ssl+"/private_keys/a.pem")
}

// newOperator returns the settings of a NATS that takes JWTs, and a credentials file for it.
func newOperator(t *testing.T) (*natsserver.Options, string) {
	operator, _ := nkeys.CreateOperator()
	issuer, _ := operator.PublicKey()
	resolver := &natsserver.MemAccResolver{}
	newAccount := func() (nkeys.KeyPair, string) {
		account, _ := nkeys.CreateAccount()
		name, _ := account.PublicKey()
		claims, _ := jwt.NewAccountClaims(name).Encode(operator)
		_ = resolver.Store(name, claims)
		return account, name
	}
	_, system := newAccount()
	account, _ := newAccount()
	user, _ := nkeys.CreateUser()
	name, _ := user.PublicKey()
	seed, _ := user.Seed()
	claims, _ := jwt.NewUserClaims(name).Encode(account)
	creds, err := jwt.FormatUserConfig(claims, seed)
	if err != nil {
		t.Fatal(err)
	}
	return &natsserver.Options{TrustedKeys: []string{issuer}, AccountResolver: resolver, SystemAccount: system}, testenv.WriteFile(t, "creds", string(creds))
}
