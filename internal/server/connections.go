package server

import (
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/time/rate"

	"github.com/runtrail/runtrail/internal/base/openfiles"
)

// boundConnections keeps HTTP to its share of the open files. Clients beyond that wait to be accepted.
// Only half of the share may stay open between requests, so that idle clients keep no report out.
func boundConnections(server *http.Server, listener net.Listener, files openfiles.Limit, log *slog.Logger) net.Listener {
	var open atomic.Int64
	share, warning := int64(files.HTTP()), rate.Sometimes{Interval: time.Minute}
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			open.Add(-1)
		} else if state == http.StateNew && open.Add(1) >= share {
			warning.Do(func() { log.Warn("HTTP clients have to wait, because " + files.Explain(files.HTTP())) })
		}
	}
	handler := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if open.Load() > share/2 {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
	return netutil.LimitListener(listener, files.HTTP())
}
