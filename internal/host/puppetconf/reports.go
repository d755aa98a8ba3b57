package puppetconf

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// CheckStoresIn says why the server stores no report in dir, if its settings show that.
func (c *Conf) CheckStoresIn(dir string) error {
	if processors, known := c.processors(); known && !slices.Contains(splitList(processors), "store") {
		meant, _, _ := strings.Cut(processors, "#") // Puppet takes a comment there for a part of the last name.
		kept := slices.DeleteFunc(splitList(strings.TrimSpace(meant)), func(name string) bool { return name == "none" || name == "store" })
		return fmt.Errorf("no report is stored, because %s: set reports = %s in its [server] section, and restart Puppet Server",
			c.DescribeReports(), strings.Join(append(kept, "store"), ","))
	}
	if own := c.server().value("reportdir"); own != "" && !isSamePath(own, dir) {
		return fmt.Errorf("no report is stored in %s, because %s has reportdir = %s: give that to --reports-dir", dir, c.Path, own)
	}
	return nil
}

// DescribeReports words the server's reports setting, and where it comes from.
func (c *Conf) DescribeReports() string {
	processors, known := c.processors()
	switch written, isSet := c.server().written("reports"); {
	case isSet:
		return fmt.Sprintf("%s has reports = %s", c.Path, written)
	case known:
		return fmt.Sprintf("%s leaves reports at this version's default of %s", c.Path, processors)
	}
	return c.Path + " leaves reports at its default, which is none from OpenVox 9"
}

var reportsDefault = regexp.MustCompile(`:reports\s*=>\s*\{\s*:default\s*=>\s*["'](\w+)["']`)

// processors takes the default from the installed Puppet, since it was store until OpenVox 9 made it none.
func (c *Conf) processors() (list string, known bool) {
	if written, isSet := c.server().written("reports"); isSet {
		list = c.server().value("reports")
		return list, list != "" || written == ""
	}
	if c.layout.RubyDir == "" {
		return "", false
	}
	code, _ := os.ReadFile(filepath.Join(c.layout.RubyDir, "puppet", "defaults.rb"))
	if match := reportsDefault.FindSubmatch(code); match != nil {
		return string(match[1]), true
	}
	return "", false
}

// CheckAgentReports says why the agent writes no report, if its settings show that.
func (c *Conf) CheckAgentReports() error {
	if strings.EqualFold(c.agent().value("report"), "false") {
		return fmt.Errorf("the agent writes no report, because %s has report = false: take that line out", c.Path)
	}
	return nil
}
