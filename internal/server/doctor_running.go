package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/checkup"
	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/remote"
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
	login := api.Login{Server: "http://" + reachable(address, ""), Token: d.token}
	if own := d.ownCertificate(); own != nil {
		// The address that it listens on need not be in its certificate, so that is known by its content.
		login.Server, login.TLS = "https://"+reachable(address, ""), &tls.Config{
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
		return "", fmt.Errorf("no Runtrail answers at %s (%w): start it; if it stops again, %s", login.Server, remote.WithoutURL(err), seeLog)
	case d.notReady == api.QueueDown && d.config.NATS.URL == "", d.notReady == api.StoreDown && d.config.ClickHouseURL == "":
	case d.notReady != "":
		return "", fmt.Errorf("%s is not ready, and says %q: if that lasts, %s", login.Server, strings.TrimSpace(d.notReady), seeLog)
	}
	return "it answers at " + login.Server, nil
}

func (d *doctor) embedded(down, found string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) {
		if d.notReady == down {
			return "", errors.New("the embedded one is down, and the server keeps restarting it: " + seeLog)
		}
		return found, nil
	}
}

func (d *doctor) runs(ctx context.Context) (string, error) {
	var overview struct {
		Freshness struct {
			State, Message string
			SetAside       uint64 `json:"set_aside_messages"`
		}
	}
	err := d.client.Get(ctx, "/api/v1/overview", &overview)
	refusal, refused := errors.AsType[*api.Error](err)
	switch f := overview.Freshness; {
	case refused && (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden):
		return "", checkup.Note("not checked: give --token one that may read, or see the overview")
	case err != nil:
		return "", err
	case f.State == "empty":
		return "", checkup.Note("none has arrived yet: run runtrail-shipper --check where they should come from")
	case f.State == "backlog":
		return "", errors.New(f.Message + " With separate roles, see that runtrail ingest runs.")
	case f.State != "live":
		return "", errors.New(f.Message)
	case f.SetAside > 0:
		return "", checkup.Note(fmt.Sprintf("%s But it has set aside %s: see /delivery.", f.Message, human.Count(f.SetAside, "message")))
	default:
		return f.Message, nil
	}
}
