// Package fleetsim simulates Puppet agents, for the demo and for tests. It makes
// reports, worded as Puppet words them, and knows nothing of findings.
package fleetsim

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/run"
)

// builtInResources is the six schedules and the filebucket that an agent adds to every catalog.
const builtInResources = 7

// routineResources are those that take time to check on every run, the slowest first.
var routineResources = []string{"File[/usr/local/share/ca-certificates]", "Package[openssh-server]", "Service[chrony]"}

// Conditions is the world as one run meets it.
type Conditions struct {
	// Configured is where the agent starts if it learns no better. Assigned is the
	// classifier's answer, or nil if it has no opinion.
	Configured, Assigned *Environment
	// NodeError and CatalogError are the server's answers to those requests, if they fail.
	NodeError, CatalogError string
	// FirstServerDown makes the agent fail over to the second entry of server_list.
	FirstServerDown bool
	// Compiler answers the agent, and is compiler01 unless set.
	Compiler string
	// UseCachedCatalog and Noop are the agent's settings. Masterless is puppet apply.
	UseCachedCatalog, Noop, Masterless bool
	// FactError is Facter's complaint, and UnsetVariable one that hiera.yaml interpolates.
	FactError, UnsetVariable string

	// Resources is how many the code declares, and Commit names that code.
	Resources int
	Commit    string
	// Skipped is how many of them --tags or a schedule leaves out.
	Skipped int
	// Changes and Failures are resources, such as File[/etc/motd].
	Changes, Failures []string
	// FailedRefresh is a service that does not restart.
	FailedRefresh string
	// Warnings are the agent's own.
	Warnings []string
	// CatalogTime is how long the catalog takes to come, and is 4 seconds unless set. PackageTime is that of all packages.
	CatalogTime, PackageTime time.Duration
	// PerDownload is how long one plugin takes to fetch.
	PerDownload time.Duration
}

// Agent is one node's agent, which asks for its node definition on every run.
type Agent struct {
	Certname, Version string

	random *rand.Rand
	onDisk *Environment
	cached *catalog
}

type catalog struct {
	environment, version string
	resources            int
}

// NewAgent returns an agent that has never run. Its runs depend only on its name and their conditions.
func NewAgent(certname, version string) *Agent {
	seed := crc64.Checksum([]byte(certname), crc64.MakeTable(crc64.ISO))
	return &Agent{Certname: certname, Version: version, random: rand.New(rand.NewPCG(seed, 0)), onDisk: NewEnvironment("")}
}

// pass is a run in progress.
type pass struct {
	*Agent
	Conditions
	report *run.Run
	now    time.Time
}

// Run plays one run and returns its report.
func (a *Agent) Run(start time.Time, c Conditions) *run.Run {
	p := &pass{Agent: a, Conditions: c, now: start, report: &run.Run{
		Certname: a.Certname, StartedAt: start, TransactionUUID: a.uuid(), PuppetVersion: a.Version,
		Noop: new(c.Noop), CachedCatalogStatus: run.CacheNotUsed, Status: run.Failed,
		Timings: map[string]float64{}, ResourceCounts: map[string]uint32{"total": 0},
	}}
	p.spend("startup_time", time.Second)
	for _, warning := range c.Warnings {
		p.log("warning", warning)
	}
	switch {
	case c.Masterless:
		p.apply(p.compileLocally())
	case c.UseCachedCatalog && a.cached != nil:
		p.report.CachedCatalogStatus = run.CacheRequested
		p.apply(a.cached)
	default:
		p.askServer()
	}
	p.report.Timings["total"] = p.now.Sub(start).Seconds()
	return p.report
}

func (p *pass) compileLocally() *catalog {
	if p.UnsetVariable != "" {
		p.log("warning", fmt.Sprintf("Interpolation failed with '%s', but compilation continuing; \n   (file & line not available)", p.UnsetVariable))
	}
	spent := p.spend("config_retrieval", time.Second)
	p.log("notice", fmt.Sprintf("Compiled catalog for %s in environment %s in %.2f seconds", p.Certname, p.Configured.Name, spent.Seconds()))
	return &catalog{p.Configured.Name, fmt.Sprint(p.now.Unix()), p.Resources}
}

func (p *pass) askServer() {
	p.pickServer()
	environment := p.requestNode()
	p.sync(environment)
	if p.CatalogError == "" && p.Assigned != nil && environment.Name != p.Assigned.Name {
		p.spend("", 800*time.Millisecond)
		p.log("notice", fmt.Sprintf("Local environment: '%s' doesn't match server specified environment '%s', restarting agent run with environment '%[2]s'",
			environment.Name, p.Assigned.Name))
		environment = p.Assigned
		p.sync(environment)
	}
	p.report.Environment = environment.Name
	if catalog := p.requestCatalog(environment); catalog != nil {
		p.apply(catalog)
	}
}

func (p *pass) pickServer() {
	p.Compiler = cmp.Or(p.Compiler, "compiler01")
	if p.FirstServerDown {
		p.log("warning", "Unable to connect to server from server_list setting: Request to https://compiler01.example.com:8140/status/v1/simple/server "+
			"failed after 0.004 seconds: Failed to open TCP connection to compiler01.example.com:8140 (Connection refused) Trying with next server from server_list.")
		p.Compiler = "compiler02"
	}
	p.report.ServerUsed = p.Compiler + ".example.com:8140"
}

func (p *pass) requestNode() *Environment {
	if p.NodeError != "" {
		p.spend("", 200*time.Millisecond)
		p.log("warning", "Unable to fetch my node definition, but the agent run will continue:")
		p.log("warning", p.NodeError)
		return p.Configured
	}
	p.spend("node_retrieval", 200*time.Millisecond)
	if p.Assigned != nil && p.Assigned.Name != p.Configured.Name {
		p.log("notice", fmt.Sprintf("Local environment: '%s' doesn't match server specified node environment '%s', switching agent to '%[2]s'.",
			p.Configured.Name, p.Assigned.Name))
	}
	return cmp.Or(p.Assigned, p.Configured)
}

func (p *pass) sync(environment *Environment) {
	p.spend("plugin_sync", 600*time.Millisecond)
	for _, line := range environment.syncFrom(p.onDisk) {
		if line.message == "removed" || line.message == "created" {
			p.spend("plugin_sync", 5*time.Millisecond)
		} else {
			p.spend("plugin_sync", p.PerDownload)
		}
		p.report.Logs = append(p.report.Logs, run.Log{
			Time: p.now, Level: "notice", Source: fmt.Sprintf("/File[%s%s]/%s", vardir, line.path, line.property),
			Message: line.message, Tags: []string{"notice", "file", "plugin"},
		})
	}
	p.onDisk = environment
	p.spend("fact_generation", 1500*time.Millisecond)
	if p.FactError != "" {
		p.report.Logs = append(p.report.Logs, run.Log{Time: p.now, Level: "warning", Source: "Facter", Message: p.FactError, Tags: []string{"warning"}})
	}
}

// requestCatalog returns the catalog to apply, or nil if there is none.
func (p *pass) requestCatalog(environment *Environment) *catalog {
	p.spend("config_retrieval", cmp.Or(p.CatalogTime, 4*time.Second))
	if p.CatalogError == "" {
		fresh := &catalog{environment.Name, p.Compiler + "-" + environment.Name + "-" + p.Commit, p.Resources}
		if !p.Noop {
			p.cached = fresh
		}
		return fresh
	}
	p.log("err", "Could not retrieve catalog from remote server: "+p.CatalogError)
	if p.cached != nil && p.cached.environment == environment.Name {
		p.report.CachedCatalogStatus = run.CacheOnFailure
		return p.cached
	}
	if p.cached != nil {
		p.log("err", fmt.Sprintf("Not using cached catalog because its environment '%s' does not match '%s'", p.cached.environment, environment.Name))
	}
	p.log("err", "Could not retrieve catalog; skipping run")
	return nil
}

func (p *pass) apply(catalog *catalog) {
	r, began := p.report, p.now
	r.Environment, r.ConfigurationVersion, r.CatalogUUID, r.Status = catalog.environment, catalog.version, p.uuid(), run.Unchanged
	r.ResourceCounts = map[string]uint32{
		"total": uint32(builtInResources + catalog.resources), "changed": uint32(len(p.Changes)), "failed": uint32(len(p.Failures)),
	}
	if p.Skipped > 0 {
		r.ResourceCounts["skipped"] = uint32(p.Skipped)
	}
	if catalog.resources > 0 {
		spent := p.spend("file", time.Duration(catalog.resources)*20*time.Millisecond)
		for i, resource := range routineResources {
			r.Slowest = append(r.Slowest, run.ResourceTime{Resource: resource, Seconds: (spent / time.Duration(4<<i)).Round(time.Millisecond).Seconds()})
		}
	}
	if catalog.resources > 0 && p.PackageTime > 0 {
		p.spend("package", p.PackageTime)
	}
	for _, resource := range p.Changes {
		if p.Noop {
			r.ResourceCounts["changed"] = 0
			p.event(resource, "notice", "noop", "current_value 'absent', should be 'present' (noop)")
			continue
		}
		r.Status = run.Changed
		p.event(resource, "notice", "success", "created")
	}
	for _, resource := range p.Failures {
		r.Status = run.Failed
		p.event(resource, "err", "failure", "change from 'absent' to 'present' failed: the command returned 1")
	}
	if p.FailedRefresh != "" {
		r.Status = run.Failed
		r.ResourceCounts["failed"]++
		p.event(p.FailedRefresh, "err", "failure", "Failed to call refresh: Systemd restart failed!")
	}
	slices.SortStableFunc(r.Slowest, func(a, b run.ResourceTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
	p.spend("schedule", time.Millisecond)
	r.Timings["catalog_application"] = p.now.Sub(began).Seconds()
	p.log("notice", fmt.Sprintf("Applied catalog in %.2f seconds", p.now.Sub(began).Seconds()))
}

func (p *pass) event(resource, level, status, message string) {
	const manifest = "/etc/puppetlabs/code/modules/profile/manifests/base.pp"
	p.report.Slowest = append(p.report.Slowest, run.ResourceTime{Resource: resource, Seconds: p.spend("", time.Second).Seconds()})
	p.report.ResourceEvents = append(p.report.ResourceEvents, run.ResourceEvent{
		Time: p.now, Resource: resource, Property: "ensure", Status: status,
		Previous: "absent", Desired: "present", Message: message, Manifest: manifest,
		Corrective: strings.HasPrefix(resource, "File["),
	})
	p.report.Logs = append(p.report.Logs, run.Log{
		Time: p.now, Level: level, Source: "/Stage[main]/Profile::Base/" + resource + "/ensure", Message: message, Tags: []string{level},
	})
}

func (p *pass) log(level, message string) {
	p.report.Logs = append(p.report.Logs, run.Log{Time: p.now, Level: level, Source: "Puppet", Message: message, Tags: []string{level}})
}

// spend lets about that long pass, and books it to a timing unless that is "".
func (p *pass) spend(timing string, typical time.Duration) time.Duration {
	spent := time.Duration(float64(typical) * (0.75 + p.random.Float64()/2)).Round(time.Millisecond)
	p.now = p.now.Add(spent)
	if timing != "" {
		p.report.Timings[timing] += spent.Seconds()
	}
	return spent
}

func (a *Agent) uuid() string {
	high, low := a.random.Uint64(), a.random.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", high>>32, high>>16&0xffff, high&0xfff, low>>52, low&(1<<48-1))
}
