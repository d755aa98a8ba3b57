package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store/retention"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/query"
)

// This file has the doctor's steps that ask the running server.

const seeLog = "its log says why (journalctl -u runtrail)"

func (d *doctor) ownCertificate() *x509.Certificate {
	if d.secure == nil {
		return nil
	}
	own, _ := d.secure.GetCertificate(nil) // It cannot fail.
	return own.Leaf
}

func (d *doctor) server(ctx context.Context) (string, error) {
	address, err := net.ResolveTCPAddr("tcp", d.config.Listen)
	if err != nil {
		return "", fmt.Errorf("--listen: %w", err)
	}
	if address.IP == nil {
		address.IP = net.IPv4zero
	}
	login := api.Login{Server: "http://" + dialAddress(address, ""), Token: d.token}
	if own := d.ownCertificate(); own != nil {
		// The listening address need not be in the certificate, so compare the certificate itself.
		login.Server, login.TLS = "https://"+dialAddress(address, ""), &tls.Config{
			InsecureSkipVerify: true,
			VerifyConnection: func(state tls.ConnectionState) error {
				if !state.PeerCertificates[0].Equal(own) {
					return errors.New("its certificate is not that of --tls-cert")
				}
				return nil
			},
		}
	}
	if d.client, err = api.NewClient(login); err != nil {
		return "", err
	}
	switch d.notReady, err = d.client.NotReady(ctx); {
	case err != nil:
		return "", fmt.Errorf("no Runtrail answers at %s (%w): start it, or restart it if its settings have changed; if it stops again, %s", login.Server, store.WithoutURL(err), seeLog)
	case d.notReady == api.QueueDown && d.config.NATS.URL == "", d.notReady == api.StoreDown && d.config.ClickHouseURL == "":
	case d.notReady != "":
		return "", fmt.Errorf("%s is not ready, and says %q: if that lasts, %s", login.Server, strings.TrimSpace(d.notReady), seeLog)
	}
	return "it answers at " + login.Server, nil
}

var errEmbeddedDown = errors.New("the embedded one is down, and the server keeps restarting it: " + seeLog)

func (d *doctor) embeddedNATS(ctx context.Context) (string, error) {
	if d.notReady == api.QueueDown {
		return "", errEmbeddedDown
	}
	if strings.HasSuffix(d.config.NATSListen, ":0") {
		return "", cli.Note("embedded, on a port that it picks at each start, which the server prints: shippers need a fixed one")
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", wildcardProbeAddress(d.config.NATSListen))
	if err != nil {
		return "", fmt.Errorf("%w; correct --nats-listen, or restart the server if that has changed", err)
	}
	return "embedded, with its stream, at " + d.config.NATSListen, conn.Close()
}

// wildcardProbeAddress turns a wildcard address into 127.0.0.2, where a server that
// was not restarted and still listens only on 127.0.0.1 does not answer.
func wildcardProbeAddress(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host != "" && !net.ParseIP(host).IsUnspecified() || runtime.GOOS != "linux" {
		return address
	}
	return net.JoinHostPort("127.0.0.2", port)
}

func (d *doctor) embeddedStore(context.Context) (string, error) {
	if d.notReady == api.StoreDown {
		return "", errEmbeddedDown
	}
	return "embedded, with its schema up to date", nil
}

// overview is what the doctor reads of that page.
type overview struct {
	Freshness struct {
		State, Message string
		SetAside       uint64 `json:"set_aside_messages"`
	}
	Undelivered query.Undelivered
	TurnedAway  string              `json:"shippers_turned_away"`
	Deletion    *retention.Deletion `json:"announced_deletion"`
}

const notChecked = cli.Note("not checked: give --token one that may read, or see the overview")

func (d *doctor) runs(ctx context.Context) (string, error) {
	err := d.client.Get(ctx, "/api/v1/overview", &d.overview)
	if refusal, refused := errors.AsType[*api.Error](err); refused && (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden) {
		return "", notChecked
	} else if err != nil {
		return "", err
	}
	switch f := d.overview.Freshness; {
	case d.overview.TurnedAway != "":
		return "", errors.New(d.overview.TurnedAway)
	case f.State == "live":
		return f.Message, nil
	case f.State == "empty":
		return "", cli.Note("none has arrived yet: run runtrail-shipper --check where they should come from")
	case f.State == "backlog" && len(d.config.dataFolders()) == 0:
		return "", errors.New(f.Message + " With separate roles, see that runtrail ingest runs.")
	default:
		return "", errors.New(f.Message)
	}
}

func (d *doctor) delivery(context.Context) (string, error) {
	if d.overview == nil {
		return "", notChecked
	}
	var found []string
	if deletion := d.overview.Deletion; deletion != nil {
		found = append(found, fmt.Sprintf("at %s it deletes %s, unless you lengthen --retention", deletion.At.Format(time.RFC3339), human.Count(deletion.Runs, "run")))
	}
	if messages := d.overview.Freshness.SetAside; messages > 0 {
		found = append(found, "it has set aside "+human.Count(messages, "message"))
	}
	if shippers := d.overview.Undelivered.Shippers; shippers > 0 {
		found = append(found, human.Count(shippers, "shipper")+" could not send everything")
	}
	if len(found) > 0 {
		return "", cli.Note(strings.Join(found, "; ") + ": see /delivery")
	}
	return "nothing is set aside, unsent or about to be deleted", nil
}
