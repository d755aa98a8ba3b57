package natsd

import (
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// logger passes on the server's complaints, and keeps a fatal one for [Start].
type logger struct {
	log   *slog.Logger
	fatal chan error
	// lines keeps clients without a certificate from flooding the log.
	lines *rate.Limiter
}

func newLogger(log *slog.Logger) *logger {
	return &logger{log: log, fatal: make(chan error, 1), lines: rate.NewLimiter(rate.Every(time.Second), 100)}
}

func (l *logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

func (l *logger) Errorf(format string, v ...any) {
	if l.lines.Allow() {
		l.log.Error("NATS: " + fmt.Sprintf(format, v...))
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
