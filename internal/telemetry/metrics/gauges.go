package metrics

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// gauges are instruments that one callback reads together.
type gauges struct {
	meter *Metrics
	all   []metric.Observable
	err   error
}

func (g *gauges) add(name, unit, description string) metric.Float64Observable {
	gauge, err := g.meter.Float64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
	g.all, g.err = append(g.all, gauge), errors.Join(g.err, err)
	return gauge
}

// setter gives a gauge its value, for pairs of a label's name and value. Values for the same labels add up.
type setter func(gauge metric.Float64Observable, value float64, labels ...string)

func (g *gauges) readBy(read func(context.Context, setter)) error {
	registration, err := g.meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		type series struct {
			gauge  metric.Float64Observable
			labels attribute.Set
		}
		sums := map[series]float64{}
		read(ctx, func(gauge metric.Float64Observable, value float64, labels ...string) {
			var attributes []attribute.KeyValue
			for i := 0; i < len(labels); i += 2 {
				attributes = append(attributes, attribute.String(labels[i], labels[i+1]))
			}
			sums[series{gauge, attribute.NewSet(attributes...)}] += value
		})
		for one, sum := range sums {
			o.ObserveFloat64(one.gauge, sum, metric.WithAttributeSet(one.labels))
		}
		return nil
	}, g.all...)
	g.meter.callbacks = append(g.meter.callbacks, registration)
	return errors.Join(g.err, err)
}
