package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	runInterval = 30 * time.Minute
	// spellRuns is for how many runs in a row a node keeps a trouble.
	spellRuns      = 8
	deployInterval = 6 * time.Hour
	// environment is the one that the lab's churning node is pinned to.
	environment = "r1"
)

type outcome int

const (
	quiet outcome = iota
	changed
	failed
	cached
	churned
)

var labReports = []string{quiet: "quiet.yaml", changed: "changed.yaml", failed: "failed-resource.yaml", cached: "cached-catalog.yaml", churned: "churn.yaml.gz"}

// fleet makes the reports of nodes that run in turn, each every half hour. A report depends only on its number.
type fleet struct {
	nodes int
	// start is when the report numbered 0 begins.
	start time.Time
	lab   []storeReport
	// taken counts the reports that [fleet.due] has returned.
	taken int
}

// newFleet returns one that has made so many reports by now.
func newFleet(nodes, reports int) (*fleet, error) {
	f := &fleet{nodes: nodes}
	f.start = time.Now().UTC().Add(-time.Minute - time.Duration(reports)*f.spacing())
	for _, name := range labReports {
		report, err := readLabReport(name)
		if err != nil {
			return nil, err
		}
		f.lab = append(f.lab, report)
	}
	return f, nil
}

func (f *fleet) spacing() time.Duration { return runInterval / time.Duration(f.nodes) }

func certname(node int) string { return fmt.Sprintf("node%06d.example.test", node) }

// outcome is quiet for 90% of the reports, changed for 5%, failed and cached for 2% each, and churned for 1%.
func (f *fleet) outcome(number int) outcome {
	node, round := number%f.nodes, number/f.nodes
	switch trouble := rand.New(rand.NewPCG(uint64(node), uint64((round+node)/spellRuns))).IntN(100); {
	case trouble < 2:
		return failed
	case trouble < 4:
		return cached
	case trouble < 5:
		return churned
	case rand.New(rand.NewPCG(uint64(number), 1<<32)).IntN(95) < 5:
		return changed
	}
	return quiet
}

func (f *fleet) fellBack(number int) bool { return f.outcome(number) >= cached }

// report is a body, and what its request must say of it.
type report struct {
	certname string
	sentAt   time.Time
	body     []byte
}

func (f *fleet) reports(from, to int) []report {
	reports := make([]report, 0, to-from)
	for number := from; number < to; number++ {
		reports = append(reports, f.report(number))
	}
	return reports
}

// due returns the reports that have ended since it was last asked.
func (f *fleet) due() []report {
	from := f.taken
	f.taken = int((time.Since(f.start) - time.Minute) / f.spacing())
	return f.reports(from, f.taken)
}

func (f *fleet) report(number int) report {
	random := rand.New(rand.NewPCG(uint64(number), 2<<32))
	return f.compose(f.outcome(number), number%f.nodes, f.start.Add(time.Duration(number)*f.spacing()), random).encode()
}

// compose gives a lab report a node, ids and timings of its own, so that it compresses no better than a real one.
func (f *fleet) compose(how outcome, node int, due time.Time, random *rand.Rand) storeReport {
	lab := f.lab[how]
	r := lab
	r.Certname, r.Environment, r.Producer = certname(node), environment, fmt.Sprintf("compiler%02d.example.test", node%4)
	r.TransactionUUID, r.CatalogUUID = uuid(random), uuid(random)
	r.StartTime.Time = due.Add(time.Duration(random.Int64N(int64(time.Second))))
	r.ConfigurationVersion = configurationVersion(node, r.StartTime.Time)

	r.Metrics = slices.Clone(lab.Metrics)
	var applying float64
	for i := range r.Metrics {
		if m := &r.Metrics[i]; m.Category == "time" {
			m.Value *= 0.5 + random.Float64()
			switch m.Name {
			case "total":
				r.EndTime = r.StartTime.Add(time.Duration(m.Value * float64(time.Second)))
			case "catalog_application":
				applying = m.Value
			}
		}
	}
	r.ProducerTimestamp = r.EndTime

	words := strings.NewReplacer(lab.Certname, r.Certname, lab.ConfigurationVersion, r.ConfigurationVersion, "'"+lab.Environment+"'", "'"+environment+"'")
	r.Logs = slices.Clone(lab.Logs)
	at, labAt := r.StartTime.Time, lab.StartTime.Time
	for i := range r.Logs {
		line := &r.Logs[i]
		at, labAt = at.Add(time.Duration(float64(line.Time.Sub(labAt))*(0.5+random.Float64()))), line.Time.Time
		line.Time.Time, line.Message = at, words.Replace(line.Message)
		if strings.HasPrefix(line.Message, "Applied catalog in") {
			line.Message = fmt.Sprintf("Applied catalog in %.2f seconds", applying)
		}
	}
	r.Resources = resourcesAt(lab.Resources, at.Sub(labAt))
	return r
}

func (r storeReport) encode() report {
	body, _ := json.Marshal(r) // It has nothing that JSON cannot hold.
	return report{r.Certname, r.ProducerTimestamp, body}
}

func resourcesAt(lab []resource, shift time.Duration) []resource {
	resources := slices.Clone(lab)
	for i := range resources {
		r := &resources[i]
		r.Time.Time, r.Events = r.Time.Add(shift), slices.Clone(r.Events)
		for j := range r.Events {
			r.Events[j].Time.Time = r.Events[j].Time.Add(shift)
		}
	}
	return resources
}

// configurationVersion is Puppet's default on half of the nodes, and names a commit on the others.
func configurationVersion(node int, at time.Time) string {
	if node%2 == 0 {
		return strconv.FormatInt(at.Unix(), 10)
	}
	commit := rand.New(rand.NewPCG(uint64(at.Truncate(deployInterval).Unix()), 0)).Uint64N(1 << 40)
	return fmt.Sprintf("compiler%02d-%s-%010xa", node%4, environment, commit)
}

func uuid(random *rand.Rand) string {
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", random.Uint32(), random.UintN(1<<16), random.UintN(1<<12), 0x8000+random.UintN(1<<14), random.Uint64N(1<<48))
}
