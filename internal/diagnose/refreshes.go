package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// waitsForRefresh goes by a command's title, since no report says that it is refreshonly.
var waitsForRefresh = regexp.MustCompile(`^Service\[|^Exec\[(?i:.*re(?:load|start|fresh))`)

// missedRefreshes has an event for each resource whose refresh failed or was dropped. The view missed_refreshes follows it through the later runs.
func (l *runLog) missedRefreshes(r *run.Run, ofResources []Event) (missed []Event) {
	if r.Noop != nil && *r.Noop {
		return nil
	}
	var (
		hasInfo                 = slices.ContainsFunc(l.lines, func(line run.Log) bool { return line.Level == "info" })
		scheduled, dropped, had = map[string]bool{}, map[string]bool{}, map[string]bool{}
		changedIn               = modulesWithChanges(ofResources)
	)
	for i, line := range l.lines {
		if target, ok := strings.CutPrefix(line.Message, "Scheduling refresh of "); ok {
			scheduled[target] = true
		}
		// A container's end drops its events after any failure in it, so only one that something has notified counts.
		target, isDropped := strings.CutPrefix(line.Message, "Unscheduling all events on ")
		if isDropped {
			dropped[target] = scheduled[target]
		}
		hasFailed := strings.HasPrefix(line.Message, "Failed to call refresh")
		if !isDropped && !hasFailed && !puppetmsg.IsSkipped(line) {
			continue
		}
		resource, _ := puppetmsg.SplitSource(line.Source)
		how := ""
		switch path := puppetmsg.Containment(line.Source); {
		case resource == "" || had[resource]:
		case hasFailed:
			how = "failed"
		case isDropped:
			how = "skipped"
		case !waitsForRefresh.MatchString(resource):
		case dropped["Class["+classOf(path)+"]"]:
			how = "skipped"
		case !hasInfo && changedIn[moduleOf(classOf(path))]: // Puppet tells of a dropped refresh only at the level info.
			how = "likely"
		}
		if how != "" {
			had[resource] = true
			missed = append(missed, l.at(i+1, Event{Type: EventRefreshMissed, Subject: resource, Property: how, Message: line.Message, Manifest: line.Manifest}))
		}
	}
	return missed
}

// modulesWithChanges has those in which a file or a package changed, as is what notifies a service.
func modulesWithChanges(events []Event) map[string]bool {
	modules := map[string]bool{}
	for _, e := range events {
		if e.Type == EventResourceChanged && (strings.HasPrefix(e.Subject, "File[") || strings.HasPrefix(e.Subject, "Package[")) {
			modules[moduleOf(classOf(e.ContainmentPath))] = true
		}
	}
	return modules
}

func classOf(containment []string) (class string) {
	for _, container := range containment {
		if !strings.Contains(container, "[") {
			class = container
		}
	}
	return class
}

// moduleOf takes each profile for a module of its own.
func moduleOf(class string) string {
	module, rest, _ := strings.Cut(class, "::")
	if strings.HasPrefix(module, "Profile") || strings.HasPrefix(module, "Role") {
		name, _, _ := strings.Cut(rest, "::")
		return cmp.Or(name, module)
	}
	return module
}
