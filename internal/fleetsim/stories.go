package fleetsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/run"
)

// This file is the demo's script: what happens to which nodes, and when.

const (
	hour = time.Hour
	day  = 24 * hour

	upgradeCommit   = "b81d44e90ac"
	deployedPackage = "Package[chrony]"
)

var (
	stdlib = Module{"stdlib", 60, 1}
	concat = Module{"concat", 4, 1}

	production = NewEnvironment("production", stdlib, concat)
	upgraded   = NewEnvironment("production", stdlib, Module{"concat", 6, 2})
	payments   = NewEnvironment("payments", stdlib, concat, Module{"postgresql", 45, 1}, Module{"vault", 30, 1}, Module{"firewall", 25, 1})
	analytics  = NewEnvironment("analytics", stdlib, concat, Module{"kafka", 20, 1}, Module{"java", 12, 1})
	blue       = NewEnvironment("blue", stdlib, concat, Module{"nginx", 18, 1})
	green      = NewEnvironment("green", stdlib, concat, Module{"haproxy", 14, 1})
	feature    = NewEnvironment("try_new_sshd", stdlib, concat, Module{"ssh", 9, 1})
)

// moment is one run of one node, as the script sees it.
type moment struct {
	*Conditions
	certname string
	// number counts the nodes of a group from 1, and run the node's runs from 0.
	number, run int
	// age is how long before the demo's start the run begins. It is negative for new runs.
	age time.Duration
	// host is the state of the machine around the agent.
	host *host
}

func (m moment) between(oldest, newest time.Duration) bool { return m.age <= oldest && m.age > newest }

// group is nodes of one role. Of every hundred nodes, so many are in it.
type group struct {
	role, version string
	system        system
	perHundred    int
	story         func(moment)
	// age, unless zero, is how long before the demo's start the nodes were built.
	age time.Duration
}

type host struct {
	hasShipper bool
	// idle is for an agent that does not run, and down for a host that is off as well.
	idle, down     bool
	disabledReason string
	clockAhead     time.Duration
	// certificateLeft, unless zero, is how long after the demo's start its certificate expires.
	certificateLeft time.Duration
	// serverSays has what the compiler logs for the run.
	serverSays []run.Log
}

type system struct{ name, family, release string }

var (
	debian  = system{"Debian", "Debian", "12"}
	ubuntu  = system{"Ubuntu", "Debian", "24.04"}
	rocky   = system{"Rocky", "RedHat", "9"}
	openBSD = system{"OpenBSD", "OpenBSD", "7"}
)

var groups = []group{
	{"pay", "7.9.0", rocky, 6, paymentsStory, 0},
	{"edge", "8.10.0", debian, 5, edgeStory, 0},
	{"kafka", "7.34.0", rocky, 9, kafkaStory, 0},
	{"db", "8.10.0", rocky, 10, databaseStory, 0},
	{"mail", "6.28.0", debian, 3, mailStory, 0},
	{"fw", "7.34.0", openBSD, 2, firewallStory, 0},
	{"worker", "8.10.0", ubuntu, 1, workerStory, 70 * time.Minute},
	{"kiosk", "8.10.0", ubuntu, 1, kioskStory, 0},
	{"ops", "8.10.0", debian, 4, opsStory, 0},
	{"ci", "8.10.0", ubuntu, 8, ciStory, 0},
	{"web", "8.10.0", debian, 51, webStory, 0},
}

// everyNode is ordinary life, and the trouble that the whole fleet shares.
func everyNode(m moment) {
	m.Configured, m.Resources, m.PerDownload = production, 120+m.number%7*30, 90*time.Millisecond
	m.Commit, m.PackageTime, m.host.serverSays = "3f9a1c07be2", 2*time.Second, nil
	if m.age < 20*hour { // A module upgrade, which is healthy.
		m.Configured, m.Commit = upgraded, upgradeCommit
	}
	if m.age < 3*hour {
		m.Commit = "e4c07d2a961"
	}
	if (m.run+m.number*5)%23 == 0 {
		m.Changes = []string{"File[/etc/ssh/ssh_known_hosts]"}
	}
	if m.between(3*hour, 2*hour+30*time.Minute) { // What the last deploy was for. It breaks a database's compile, and a restart on a CI node.
		m.Changes = append(m.Changes, deployedPackage)
	}
	if m.between(9*hour+20*time.Minute, 9*hour) { // The classifier is down.
		crash := fmt.Sprintf("Failed to find %s via exec: Execution of '/etc/puppetlabs/puppet/node.rb %[1]s' returned 1: ", m.certname)
		m.NodeError = "Error 500 on SERVER: Server Error: " + crash
		m.CatalogError = fmt.Sprintf("Error 500 on SERVER: Server Error: Failed when searching for node %s: %s", m.certname, crash)
	}
}

func (m moment) pin(environment *Environment) {
	m.Assigned, m.Commit = environment, "5c2e8f1d7a3"
	m.Changes = slices.DeleteFunc(m.Changes, func(resource string) bool { return resource == deployedPackage })
}

func (m moment) serverWarns(source, message string) {
	m.host.serverSays = append(m.host.serverSays, run.Log{Level: "warning", Source: source, Message: message})
}

func (m moment) forbidNodeRequest() {
	m.NodeError = fmt.Sprintf("Error 403 on SERVER: Forbidden request: /puppet/v3/node/%s (method :get). Please see the server logs for details.", m.certname)
}

// paymentsStory is the classic: after a change to auth.conf, pinned nodes behind
// a slow link delete their plugins and fetch them again on every run.
func paymentsStory(m moment) {
	m.pin(payments)
	m.PerDownload = 900 * time.Millisecond
	if m.age < 5*hour && m.number%3 != 0 {
		m.forbidNodeRequest()
	}
}

// edgeStory has a blue/green move, and two nodes that the classifier cannot make up its mind about.
func edgeStory(m moment) {
	m.pin(blue)
	undecided := m.number == 1 && m.age < 7*hour || m.number == 2 && m.between(19*hour, 13*hour)
	if undecided && m.run%2 == 0 || !undecided && m.age < 30*hour {
		m.pin(green)
	}
}

// kafkaStory has a server that is down for a while, code that Puppet 8 will refuse, and a node that has lost a fact.
func kafkaStory(m moment) {
	m.serverWarns("Puppet", "Unknown variable: '::osfamily'. (file: /etc/puppetlabs/code/environments/analytics/modules/kafka/manifests/params.pp, line: 14, column: 8)")
	if m.number == 4 && m.between(5*hour, 4*hour+30*time.Minute) {
		m.serverWarns("Puppet", "Undefined variable '::datacenter';\n   (file & line not available)")
	}
	m.pin(analytics)
	m.FirstServerDown = m.between(15*hour, 13*hour)
}

// databaseStory has code that stopped compiling behind a cached catalog.
func databaseStory(m moment) {
	if m.age < 14*hour { // Their package mirror is slow.
		m.PackageTime = 25 * time.Second
	}
	if m.number%10 == 3 && m.age < 3*hour {
		m.CatalogError = "Error 500 on SERVER: Server Error: Evaluation Error: Error while evaluating a Function Call, Could not find class ::profile::pgbouncer for " +
			m.certname + " (file: /etc/puppetlabs/code/environments/production/site/role/manifests/db.pp, line: 4, column: 3) on node " + m.certname
	}
}

// mailStory has the warning on every run, harmlessly: production is the right environment.
func mailStory(m moment) {
	m.forbidNodeRequest()
	m.Warnings = []string{"Setting 'pluginsync' is deprecated."}
}

// firewallStory has code for Ubuntu that reaches OpenBSD, on and off.
func firewallStory(m moment) {
	if m.age < 6*hour && m.run%2 == 0 {
		m.CatalogError = fmt.Sprintf("Error 500 on SERVER: Server Error: Evaluation Error: Error while evaluating a Function Call, "+
			"Could not find template 'ubuntu_common/7.%d/ntpd.conf.erb' (file: /etc/puppetlabs/code/environments/production/modules/"+
			"ubuntu_common/manifests/base.pp, line: 3, column: 16) on node %s", 5+m.number%2, m.certname)
	}
}

// workerStory has new nodes whose role is not known yet at boot.
func workerStory(m moment) {
	if m.run == 0 {
		m.FactError = "Command " + vardir + "facts.d/role.sh completed with the following stderr message: role.sh: 2: ROLE: parameter not set"
		m.CatalogError = "Error 500 on SERVER: Server Error: Function lookup() did not find a value for the name 'classes' on node " + m.certname
	}
}

// kioskStory has nodes without a server, where Hiera's warnings reach the report.
func kioskStory(m moment) {
	m.Masterless = true
	if m.age < 8*hour {
		m.UnsetVariable = "::site"
	}
}

// opsStory has the nodes with a shipper of their own: three that stop running, each
// in its own way, and one whose clock is wrong and whose certificate runs out.
func opsStory(m moment) {
	m.host.hasShipper = true
	if m.number == 4 {
		m.host.certificateLeft = 12 * day
	}
	switch {
	case m.number == 1 && m.age < 6*hour:
		m.host.idle, m.host.disabledReason = true, "testing a new sshd_config by hand"
	case m.number == 2 && m.age < 4*hour:
		m.host.idle = true
	case m.number == 3 && m.age < 11*hour:
		m.host.idle, m.host.down = true, true
	case m.number == 4 && m.age < hour:
		m.host.clockAhead = 2 * hour
	}
}

// ciStory has one-off test runs, which are healthy, a node that is left on that branch, a restart that fails, and an exec without a guard.
func ciStory(m moment) {
	if m.number%4 == 0 && m.run%70 == 20+m.number%30 || m.number == 3 && m.age < 16*hour {
		m.Configured, m.Commit = feature, "e07b3a9c415"
	}
	if m.number == 2 && slices.Contains(m.Changes, deployedPackage) {
		m.FailedRefresh = "Service[chrony]"
	}
	if m.number%12 == 1 && m.age < 12*hour {
		m.Changes = append(m.Changes, "Exec[prune-build-cache]")
	}
}

// webStory has a compiler that has turned slow, one that missed the last deploy, a node that lost its classes, and a package that will not install.
func webStory(m moment) {
	if m.number%4 == 1 && m.number%25 != 0 {
		if m.Compiler = "compiler02"; m.age < 11*hour {
			m.CatalogTime = 19 * time.Second
		}
	}
	if m.number%10 == 2 {
		m.serverWarns("Scope(Class[Profile::Nginx])", "ssl_ciphers is deprecated and will be removed; set tls_profile for "+m.certname+" instead")
	}
	if m.number%25 == 0 {
		m.Compiler = "compiler03"
		if m.age < 3*hour {
			m.Commit, m.Changes = upgradeCommit, nil
		}
	}
	if m.number == 13 && m.age < 2*hour {
		m.Resources, m.Changes = 0, nil
	}
	if m.number%40 == 7 && m.between(2*day, 2*day-4*hour) || m.number%100 == 31 && m.age < 90*time.Minute {
		m.Failures = []string{"Package[libssl3]"}
	}
}
