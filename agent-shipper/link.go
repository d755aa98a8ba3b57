package shipper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/queue"
)

// link is the connection to NATS. It reconnects on use, with the certificate that Puppet has by then.
type link struct {
	address queue.Address
	// ssl is nil unless it logs in with Puppet's certificate, to one of the hosts.
	ssl   *puppetssl.Settings
	hosts []string
	log   *slog.Logger

	mu       sync.Mutex
	queue    *queue.Queue
	identity *puppetssl.Identity
	failing  bool
}

func newLink(config Config) (*link, error) {
	l := &link{address: config.NATS, log: config.Log}
	servers, err := config.NATS.Servers()
	if err != nil {
		return nil, err
	}
	for _, server := range servers {
		l.hosts = append(l.hosts, server.Hostname())
		if server.Scheme == "tls" && !config.NATS.HasCredentials() {
			l.ssl = &config.SSL
		}
	}
	if l.ssl == nil && config.SSL != (puppetssl.Settings{}) {
		return nil, errors.New("to log in with Puppet's certificate, begin --nats with tls:// and give no other credentials")
	}
	return l, nil
}

// send publishes on the node's subject, or on the relay subject if node is empty.
func (l *link) send(ctx context.Context, node string, batch queue.Batch, origins ...trace.SpanContext) error {
	q, identity, err := l.connect(ctx)
	if err != nil {
		return err
	}
	subject := queue.RelaySubject
	if node != "" && identity != nil {
		subject = queue.NodeSubject(identity.Certname())
	} else if node != "" {
		subject = queue.NodeSubject(node)
	}
	err = q.Send(ctx, subject, batch, origins...)
	if errors.Is(err, queue.ErrDenied) && identity != nil {
		return fmt.Errorf("%w; to send other nodes' runs, add %s to the server's --relays", err, identity.Certname())
	}
	return err
}

// sendNow is for a record of this host that is not worth spooling, since a later one replaces it.
func (l *link) sendNow(ctx context.Context, record queue.Record) error {
	if l.isFailing() { // Leave reconnecting to the sender, whose back-off keeps a fleet from returning at once.
		return queue.ErrDisconnected
	}
	batch, err := queue.Encode(record)
	if err != nil {
		return err
	}
	return l.send(ctx, record.Certname(), batch)
}

func (l *link) askRetention(ctx context.Context) (queue.Retention, error) {
	q, _, err := l.connect(ctx)
	if err != nil {
		return 0, err
	}
	return q.AskRetention(ctx)
}

func (l *link) connect(ctx context.Context) (*queue.Queue, *puppetssl.Identity, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := ctx.Err(); err != nil { // The wait for the lock can be long, if the server stalls.
		return nil, nil, err
	}
	if l.queue != nil && l.queue.Down() == nil && (l.identity == nil || !l.identity.Replaced()) {
		return l.queue, l.identity, nil
	}
	l.disconnect()
	err := l.dial()
	l.failing = err != nil
	return l.queue, l.identity, err
}

func (l *link) dial() (err error) {
	options, details := []nats.Option{nats.NoReconnect()}, []any{"hosts", strings.Join(l.hosts, ",")}
	if l.ssl != nil {
		if l.identity, err = l.ssl.Read(); err != nil {
			return err
		}
		options = append(options, nats.Secure(l.identity.ClientConfig(l.hosts)), nats.CustomInboxPrefix(queue.NodeInbox(l.identity.Certname())))
		details = append(details, "certname", l.identity.Certname(), "expires", l.identity.Expires())
	}
	if l.queue, err = queue.Connect(l.address, "runtrail-shipper", l.log, options...); err == nil {
		l.log.Info("connected to NATS", details...)
	}
	return err
}

// isFailing reports whether the last attempt to connect failed.
func (l *link) isFailing() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failing
}

func (l *link) disconnect() {
	if l.queue != nil {
		l.queue.Close()
		l.queue = nil
	}
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.disconnect()
}

// hostName stands for a shipper that has no certificate. The server puts a certificate's name in its place.
func hostName() string {
	name, _ := os.Hostname()
	return cmp.Or(strings.ToLower(name), "unknown")
}
