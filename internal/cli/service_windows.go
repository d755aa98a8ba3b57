package cli

import (
	"context"
	"log"
	"strings"

	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// stopHint tells Windows how long stopping can take, in milliseconds.
const stopHint = 20_000

// RunService returns when work does, whose context ends when it is to stop. A service logs to the Application log, under its name.
func RunService(name string, work func(context.Context) error) error {
	if isService, err := svc.IsWindowsService(); err != nil || !isService {
		return work(UntilSignal())
	}
	events, err := eventlog.Open(name)
	if err != nil {
		return err
	}
	defer events.Close() //nolint:errcheck // The process ends.
	log.SetFlags(0)
	log.SetOutput(eventWriter{events})
	return svc.Run(name, handler(work))
}

type handler func(context.Context) error

func (work handler) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (isOwnCode bool, code uint32) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- work(ctx) }()
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	for {
		select {
		case err := <-ended:
			if err != nil {
				log.Print("ERROR ", err)
				return true, 1
			}
			return false, 0
		case request := <-requests:
			if request.Cmd == svc.Interrogate {
				status <- request.CurrentStatus
			} else {
				status <- svc.Status{State: svc.StopPending, WaitHint: stopHint}
				stop()
			}
		}
	}
}

// eventWriter takes the lines of slog's default handler, which begin with their level.
type eventWriter struct{ events *eventlog.Log }

func (w eventWriter) Write(line []byte) (int, error) {
	level, message, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	report := w.events.Info
	switch level {
	case "WARN":
		report = w.events.Warning
	case "ERROR":
		report = w.events.Error
	}
	return len(line), report(1, message)
}
