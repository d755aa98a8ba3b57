package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Address is where NATS listens, and the flags with which to log in there.
type Address struct {
	// URL may list several servers, with commas, and may hold a user and password, or a token.
	URL       string `kong:"-"`
	CredsFile string `group:"Your own NATS" name:"nats-creds" type:"existingfile" placeholder:"FILE" help:"A credentials file, with a user's JWT and seed."`
	NKeyFile  string `group:"Your own NATS" name:"nats-nkey" type:"existingfile" placeholder:"FILE" help:"An NKey seed."`
	CertFile  string `group:"Your own NATS" name:"nats-cert" and:"nats-pair" type:"existingfile" placeholder:"FILE" help:"A client certificate."`
	KeyFile   string `group:"Your own NATS" name:"nats-key" and:"nats-pair" type:"existingfile" placeholder:"FILE" help:"Its private key."`
	CAFile    string `group:"Your own NATS" name:"nats-ca" type:"existingfile" placeholder:"FILE" help:"The CA of its certificate, in place of the system's."`
}

// Servers does not repeat the URL in its error, since that can hold a password.
func (a Address) Servers() (servers []*url.URL, err error) {
	for text := range strings.SplitSeq(a.URL, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		server, err := url.Parse(text)
		if err != nil || server.Hostname() == "" || strings.Contains(server.RequestURI()+server.Fragment, "@") {
			return nil, errors.New("--nats must look like tls://HOST:4222 or nats://USER:PASSWORD@HOST:4222, with punctuation in a password percent-encoded")
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// HasCredentials reports whether it says how to log in.
func (a Address) HasCredentials() bool {
	servers, _ := a.Servers()
	return a.CredsFile+a.NKeyFile+a.CertFile+a.CAFile != "" || slices.ContainsFunc(servers, func(s *url.URL) bool { return s.User != nil })
}

func (a Address) options() (options []nats.Option, err error) {
	if _, err := a.Servers(); err != nil && a.URL != "" {
		return nil, err
	}
	if a.CredsFile != "" {
		options = append(options, nats.UserCredentials(a.CredsFile))
	}
	if a.CertFile != "" {
		options = append(options, nats.ClientCert(a.CertFile, a.KeyFile))
	}
	if a.CAFile != "" {
		options = append(options, nats.RootCAs(a.CAFile))
	}
	if a.NKeyFile != "" {
		option, err := nats.NkeyOptionFromSeed(a.NKeyFile)
		if err != nil {
			return nil, fmt.Errorf("--nats-nkey: %w", err)
		}
		options = append(options, option)
	}
	return options, nil
}

// Queue is a connection to JetStream.
type Queue struct {
	jetstream.JetStream
	// Replicas is how many servers keep each stream. With 0, one that exists stays as it is.
	Replicas int
	// lastFailure is why the last attempt to connect failed.
	lastFailure  atomic.Pointer[error]
	refusal      atomic.Pointer[error]
	interruption atomic.Pointer[interruption]
}

// interruption is a context that is cancelled when the connection breaks or NATS denies a subject.
// NATS answers no pending message in either case, so their senders would otherwise wait for a timeout.
type interruption struct {
	context.Context
	end context.CancelCauseFunc
}

func (q *Queue) interrupt(cause error) {
	ctx, end := context.WithCancelCause(context.Background())
	if before := q.interruption.Swap(&interruption{ctx, end}); before != nil {
		before.end(cause)
	}
}

// untilInterrupted returns the context in which to wait for an answer.
func (q *Queue) untilInterrupted(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, interrupt := context.WithCancelCause(ctx)
	interruption := q.interruption.Load()
	stop := context.AfterFunc(interruption, func() { interrupt(context.Cause(interruption)) })
	ctx, cancel := context.WithTimeoutCause(ctx, limit, ErrNoAnswer)
	return ctx, func() {
		cancel()
		stop()
		interrupt(nil)
	}
}

// Connect returns a connection that, once made, never gives up reconnecting.
func Connect(address Address, name string, log *slog.Logger, options ...nats.Option) (*Queue, error) {
	credentials, err := address.options()
	if err != nil {
		return nil, err
	}
	q := &Queue{}
	q.interrupt(nil)
	conn, err := nats.Connect(address.URL, slices.Concat([]nats.Option{
		nats.Name(name),
		nats.Timeout(10 * time.Second), // A fleet that returns at once has to queue for its handshakes.
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.CustomReconnectDelay(reconnectDelay),
		// Fail at once while disconnected: the caller still has the runs, and retries.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			q.interrupt(ErrDisconnected)
			if err != nil {
				log.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { q.lastFailure.Store(&err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			q.lastFailure.Store(nil)
			log.Info("connected to NATS", "address", conn.ConnectedAddr())
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { q.handleError(err, log) }),
	}, credentials, options)...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w; %s", err, hintFor(err))
	}
	if q.JetStream, err = jetstream.New(conn); err != nil {
		conn.Close()
		return nil, err
	}
	return q, nil
}

func (q *Queue) handleError(err error, log *slog.Logger) {
	if errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), `Publish to "runs.`) {
		q.interrupt(ErrDenied)
	} else {
		log.Warn("NATS reported an error", "error", err)
	}
}

// hintFor matches text, because nats.go does not wrap a handshake's errors.
func hintFor(err error) string {
	switch text := err.Error(); {
	case errors.Is(err, nats.ErrAuthorization):
		return "check the credentials"
	case errors.Is(err, nats.ErrSecureConnWanted):
		return "that server has no TLS: give runtrail serve --ssldir, or begin --nats with nats://"
	case strings.Contains(text, "failed to verify certificate"):
		return "for a server with Puppet's certificates, begin --nats with tls://; for another, see --nats-ca"
	case strings.Contains(text, "remote error: tls: internal error"):
		return "the server is busy with other shippers that are connecting"
	case strings.Contains(text, "remote error: tls"), strings.Contains(text, "closed by remote after TLS handshake"):
		return "the server refuses this host's certificate, and its log says why"
	case strings.Contains(text, "maximum connections"), errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ECONNRESET):
		return "the server ended the connection, perhaps because it has no room for more: see its log, or run runtrail doctor there"
	case errors.Is(err, io.EOF), errors.Is(err, os.ErrDeadlineExceeded) && strings.HasPrefix(text, "read "):
		return "it did not greet as NATS does: check that --nats has the port of the server's --nats-listen, and not the dashboard's"
	}
	return "check --nats, and that the server is up"
}

// reconnectDelay doubles up to 16 s, with jitter so that a fleet does not return at once.
func reconnectDelay(attempts int) time.Duration {
	ceiling := 250 * time.Millisecond << min(attempts, 6)
	return ceiling/2 + rand.N(ceiling/2)
}

// Refuse fails every message with cause, those on their way too, until it is called with nil.
func (q *Queue) Refuse(cause error) {
	q.refusal.Store(&cause)
	if cause != nil {
		q.interrupt(cause)
	}
}

// Down says why nothing can be sent, or returns nil if it can.
func (q *Queue) Down() error {
	if refusal := q.refusal.Load(); refusal != nil && *refusal != nil {
		return *refusal
	}
	if q.Conn().IsConnected() {
		return nil
	}
	if failure := q.lastFailure.Load(); failure != nil {
		return fmt.Errorf("%w: %w; %s", ErrDisconnected, *failure, hintFor(*failure))
	}
	return ErrDisconnected
}

// abandon gives up a connection that has stalled, which pings would take minutes to find.
func (q *Queue) abandon() {
	if q.Conn().Opts.AllowReconnect {
		_ = q.Conn().ForceReconnect() // It fails only if the connection is closed.
	} else {
		q.Close()
	}
}

// Close ends the connection.
func (q *Queue) Close() { q.Conn().Close() }
