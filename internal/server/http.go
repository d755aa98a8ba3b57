package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/runtrail/runtrail/internal/base/openfiles"
	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	drainTimeout = 20 * time.Second
	// startWait is how long a request for a page waits for a store that is starting.
	startWait = 30 * time.Second
)

// listen does not take connections yet. Ingest need not listen at all, and then has no listener.
func (s *Server) listen() (net.Listener, error) {
	if s.config.Role == Ingest && s.config.Listen == "" {
		return nil, nil
	}
	if err := s.prepareHTTP(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", s.config.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; stop what is using that address, or choose another with --listen", err)
	}
	s.onClose(func() { _ = listener.Close() })
	if s.URL = "http://" + dialAddress(listener.Addr(), ""); s.secure != nil {
		s.URL = "https://" + dialAddress(listener.Addr(), s.secureName)
	}
	return listener, nil
}

// dialAddress turns a listener's address into one to connect to. It uses name as the host, unless that is empty.
func dialAddress(address net.Addr, name string) string {
	host, port, _ := net.SplitHostPort(address.String())
	if name != "" {
		host = name
	} else if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}

// serveHTTP begins before the store is there, because Puppet Server does not send a report again.
func (s *Server) serveHTTP(listener net.Listener, starting http.Handler) (drain func()) {
	httpServer := &http.Server{
		Handler: s.metrics.ObserveHTTP(s.startingOrRoutes(starting)), TLSConfig: s.secure,
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	listener = boundConnections(httpServer, listener, openfiles.Own(), s.config.Log)
	go func() {
		if s.secure != nil {
			s.failed <- httpServer.ServeTLS(listener, "", "")
		} else {
			s.failed <- httpServer.Serve(listener)
		}
	}()
	return sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if httpServer.Shutdown(ctx) != nil {
			_ = httpServer.Close()
		}
	})
}

func (s *Server) startingOrRoutes(starting http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.storeAwaited.Load() == nil && !slices.Contains([]string{api.ReportsPath, api.UploadPath, api.HealthPath, api.ReadyPath}, r.URL.Path) {
			select {
			case <-s.startEnded:
			case <-r.Context().Done():
			case <-time.After(startWait):
			}
		}
		if routes := s.routes.Load(); routes != nil {
			routes.ServeHTTP(w, r)
		} else {
			starting.ServeHTTP(w, r)
		}
	})
}

func (s *Server) whyStarting() string {
	if awaited := s.storeAwaited.Load(); awaited != nil {
		return fmt.Sprintf("ClickHouse does not answer (%v). New runs wait in the queue, and are stored once it is back.", *awaited)
	}
	return "Runtrail is starting. New runs wait in the queue."
}

// OwnClient returns a client that needs neither the network nor credentials.
func (s *Server) OwnClient() *api.Client { return api.NewLocalClient(ownTransport{s}) }

type ownTransport struct{ server *Server }

func (t ownTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	t.server.routes.Load().ServeHTTP(answer, request.Clone(access.Own(request.Context())))
	if err := errors.Join(request.Context().Err(), request.Body.Close()); err != nil {
		return nil, err
	}
	return answer.Result(), nil
}
