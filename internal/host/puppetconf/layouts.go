package puppetconf

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// Layout is where one packaging of Puppet keeps things, unless its puppet.conf says otherwise.
type Layout struct {
	ConfDir string
	// SSLDir and CADir are empty where they are ssl and ssl/ca in ConfDir.
	SSLDir, CADir             string
	AgentVarDir, ServerVarDir string
	// RubyDir holds Puppet's own code.
	RubyDir string
}

// Packaged returns the layouts of every known package of Puppet and OpenVox for this system.
func Packaged() []Layout {
	if runtime.GOOS == "windows" {
		in := func(name string) string { return filepath.Join(os.Getenv("ProgramData"), "PuppetLabs", "puppet", name) }
		return []Layout{{ConfDir: in("etc"), AgentVarDir: in("cache")}, {ConfDir: in("etc"), AgentVarDir: in("var")}}
	}
	return []Layout{
		{ // All-in-one packages.
			ConfDir: "/etc/puppetlabs/puppet", CADir: "/etc/puppetlabs/puppetserver/ca",
			AgentVarDir: "/opt/puppetlabs/puppet/cache", ServerVarDir: "/opt/puppetlabs/server/data/puppetserver",
			RubyDir: "/opt/puppetlabs/puppet/lib/ruby/vendor_ruby",
		},
		{ConfDir: "/etc/puppetlabs/puppet", AgentVarDir: "/var/puppetlabs/puppet/cache"}, // OpenBSD.
		{ // Debian.
			ConfDir: "/etc/puppet", SSLDir: "/var/lib/puppet/ssl", CADir: "/etc/puppet/puppetserver/ca",
			AgentVarDir: "/var/cache/puppet", ServerVarDir: "/var/lib/puppetserver", RubyDir: "/usr/lib/ruby/vendor_ruby",
		},
		{ConfDir: "/etc/puppet", AgentVarDir: "/var/lib/puppet"},                                  // Puppet 3, or a gem.
		{ConfDir: "/usr/local/etc/puppet", SSLDir: "/var/puppet/ssl", AgentVarDir: "/var/puppet"}, // FreeBSD.
	}
}

// usual puts the layouts of an agent that runs as this user ahead of the packages'.
// Root gets none of those, since others may be able to write in its $HOME.
func usual() []Layout {
	home, err := os.UserHomeDir()
	if err != nil || os.Geteuid() == 0 {
		return Packaged()
	}
	return append([]Layout{
		{ConfDir: home + "/.puppetlabs/etc/puppet", AgentVarDir: home + "/.puppetlabs/opt/puppet/cache"},
		{ConfDir: home + "/.puppet/etc", AgentVarDir: home + "/.puppet/cache"},
		{ConfDir: home + "/.puppet", AgentVarDir: home + "/.puppet/var"},
	}, Packaged()...)
}

// UsualSSLDirs lists where an ssldir is by default, the likeliest first.
func UsualSSLDirs() (dirs []string) {
	for _, layout := range usual() {
		if runtime.GOOS != "windows" || slices.Contains(Packaged(), layout) { // On Windows, only the machine's own certificate counts.
			dirs = append(dirs, cmp.Or(layout.SSLDir, filepath.Join(layout.ConfDir, "ssl")))
		}
	}
	return slices.Compact(dirs)
}

// UsualLastReports lists where an agent's last report is by default.
func UsualLastReports() (paths []string) {
	for _, layout := range usual() {
		paths = append(paths, filepath.Join(layout.AgentVarDir, "state", "last_run_report.yaml"))
	}
	return paths
}
