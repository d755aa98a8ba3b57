package natsd

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/time/rate"
)

// logger passes on the server's complaints, and keeps a fatal one for [Start].
type logger struct {
	log   *slog.Logger
	fatal chan error
	// lines keeps clients without a certificate from flooding the log.
	lines    *rate.Limiter
	capacity *capacity
}

func newLogger(log *slog.Logger, capacity *capacity) *logger {
	return &logger{log: log, capacity: capacity, fatal: make(chan error, 1), lines: rate.NewLimiter(rate.Every(time.Second), 100)}
}

func (l *logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

func (l *logger) Errorf(format string, v ...any) {
	switch complaint := fmt.Sprintf(format, v...); {
	case strings.Contains(complaint, server.ErrTooManyConnections.Error()):
		if l.capacity.noteRefusal() {
			l.log.Error(l.capacity.trouble())
		}
	case l.lines.Allow():
		l.log.Error("NATS: " + complaint)
	}
}

func (l *logger) Warnf(format string, v ...any) {
	if l.lines.Allow() {
		l.log.Warn("NATS: " + fmt.Sprintf(format, v...))
	}
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
