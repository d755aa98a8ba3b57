package puppetconf

import (
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
)

// Certnames returns the agent's and then the server's, where they are set.
func (c *Conf) Certnames() []string {
	return withoutEmpty(c.agent().value("certname"), c.server().value("certname"))
}

// CACRL is where a CA on this host would keep its revocation list.
func (c *Conf) CACRL() string { return c.server().value("cacrl") }

// SignedDir returns the folder in which a CA on this host keeps the certificates that it has signed, or "".
func SignedDir(layouts []Layout) string {
	for _, layout := range layouts {
		conf, _ := read(layout) // Without a file it has the defaults.
		if info, err := os.Stat(conf.server().value("signeddir")); err == nil && info.IsDir() {
			return conf.server().value("signeddir")
		}
	}
	return ""
}

// RenewalInterval is how long before it expires the agent tries to renew its certificate. It is zero unless the file sets it.
func (c *Conf) RenewalInterval() time.Duration {
	setting := c.agent().value("hostcert_renewal_interval")
	if strings.Trim(setting, "0123456789") == "" {
		setting += "s"
	}
	interval, _ := human.ParseDuration(setting) // Puppet would not start with a mistake there.
	return interval
}

// CAServers returns the host:port of each server that the agent would ask as its CA, in order. There is none unless the file names one.
func (c *Conf) CAServers() (addresses []string) {
	agent := c.agent()
	add := func(host, port string) {
		if host != "" && port != "" {
			addresses = append(addresses, net.JoinHostPort(strings.Trim(host, "[]"), port))
		}
	}
	listed := splitList(agent.value("server_list"))
	if _, isSet := agent.written("ca_server"); isSet || len(listed) == 0 {
		add(agent.value("ca_server"), agent.value("ca_port"))
		return addresses
	}
	for _, entry := range listed {
		if host, port, err := net.SplitHostPort(entry); err == nil {
			add(host, port)
		} else {
			add(entry, agent.value("serverport"))
		}
	}
	return addresses
}

var listSeparator = regexp.MustCompile(`\s*,\s*`)

func splitList(value string) []string { return withoutEmpty(listSeparator.Split(value, -1)...) }

func withoutEmpty(values ...string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}
