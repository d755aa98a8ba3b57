package metrics

import (
	"context"
	"time"

	"github.com/runtrail/runtrail/ingest"
)

// queueTimeout and storeTimeout leave a scrape within Prometheus's default of 10 s.
const (
	queueTimeout = 2 * time.Second
	storeTimeout = 7 * time.Second
)

// ObserveQueue asks JetStream whenever the metrics are read.
func (m *Metrics) ObserveQueue(readBacklog func(context.Context) (ingest.Backlog, error), turningAway func() string) error {
	g := gauges{meter: m}
	var (
		up       = g.add("runtrail.queue.up", "", "1 if NATS answered, else 0.")
		messages = g.add("runtrail.queue.messages", "{message}", "Messages that wait to be stored. One can hold many runs.")
		age      = g.add("runtrail.queue.age", "s", "How long the oldest of them has waited.")
		setAside = g.add("runtrail.queue.set_aside.messages", "{message}", "Messages that cannot be stored, and are set aside.")
		refusing = g.add("runtrail.shippers.turned_away", "", "1 if the embedded NATS has turned a shipper away in the last minute, for lack of open files.")
	)
	return g.readBy(func(ctx context.Context, set setter) {
		if set(refusing, 0); turningAway() != "" {
			set(refusing, 1)
		}
		ctx, cancel := context.WithTimeout(ctx, queueTimeout)
		defer cancel()
		backlog, err := readBacklog(ctx)
		if err != nil {
			set(up, 0)
			return
		}
		set(up, 1)
		set(messages, float64(backlog.Messages))
		set(age, backlog.Age.Seconds())
		set(setAside, float64(backlog.SetAside))
	})
}
