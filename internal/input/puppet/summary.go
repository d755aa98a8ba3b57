package puppet

import (
	"time"

	"github.com/runtrail/runtrail/internal/run"
)

// summary is last_run_summary.yaml.
type summary struct {
	Version struct {
		Config text `yaml:"config"`
		Puppet text `yaml:"puppet"`
	} `yaml:"version"`
	Application struct {
		ConvergedEnvironment text `yaml:"converged_environment"`
	} `yaml:"application"`
	Resources map[string]text `yaml:"resources"`
	Time      map[string]text `yaml:"time"`
	Changes   map[string]text `yaml:"changes"`
}

func parseSummary(document []byte) Document {
	parsed, err := loadYAML[summary](document)
	if err != nil {
		return Document{Err: err}
	}
	ended := number(parsed.Time["last_run"])
	if ended < 1e9 { // It has had ten digits since 2001.
		return Document{Err: cutOff("it is a summary without the time of its run")}
	}
	delete(parsed.Time, "last_run")

	r := &run.Run{
		Input:                run.FromSummary,
		PuppetVersion:        string(parsed.Version.Puppet),
		ConfigurationVersion: string(parsed.Version.Config),
		Environment:          string(parsed.Application.ConvergedEnvironment),
	}
	for category, values := range map[string]map[string]text{"time": parsed.Time, "resources": parsed.Resources} {
		for name, value := range values {
			addMetric(r, category, name, number(value))
		}
	}
	r.StartedAt = time.UnixMilli(int64((ended - r.Timings["total"]) * 1000)).UTC()
	r.Status = statusByCounts(r, number(parsed.Changes["total"]))
	return Document{Run: r}
}

// statusByCounts is Puppet's own rule, for the inputs that do not state its outcome.
func statusByCounts(r *run.Run, changes float64) run.Status {
	switch counts := r.ResourceCounts; {
	case counts["total"] == 0, counts["failed"]+counts["failed_to_restart"]+counts["failed_restarts"] > 0:
		return run.Failed
	case changes > 0, counts["changed"] > 0:
		return run.Changed
	}
	return run.Unchanged
}
