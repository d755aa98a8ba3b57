package puppetssl_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestExpiriesAreToldWhenTheyChange(t *testing.T) {
	ca := testenv.NewPuppetCA(t)
	ca.Lifetime = 20 * 24 * time.Hour
	node := ca.SSLDir("web01")
	var teller puppetssl.Teller
	tells := func(name, want string) {
		t.Helper()
		var got strings.Builder
		_ = teller.Tell(node.Expiries(name), func(read *run.Certificates) error {
			for _, one := range read.All {
				fmt.Fprintf(&got, "%s %s %.0f, ", read.Certname, one.Kind, math.Abs(time.Until(one.ExpiresAt).Hours()/24))
			}
			return nil
		})
		if got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
	tells("host", "web01 node 20, web01 ca 1825, web01 crl 0, ")
	tells("host", "")

	ca.Lifetime = 90 * 24 * time.Hour
	ca.Issue(node, "web01")
	if err := os.RemoveAll(filepath.Join(node.Dir, "private_keys")); err != nil {
		t.Fatal(err)
	}
	tells("web01", "web01 node 90, web01 ca 1825, web01 crl 0, ")
}
