package gate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/server/api"
)

// Quota is a share of the nodes, or a number of them.
type Quota struct {
	percent float64
	nodes   int
}

// UnmarshalText reads 90% or 20.
func (q *Quota) UnmarshalText(text []byte) (err error) {
	*q = Quota{}
	if number, isShare := strings.CutSuffix(string(text), "%"); isShare {
		q.percent, err = strconv.ParseFloat(number, 64)
	} else {
		q.nodes, err = strconv.Atoi(number)
	}
	if err != nil || q.nodes <= 0 && (q.percent <= 0 || q.percent > 100 || math.IsNaN(q.percent)) {
		return fmt.Errorf("%q is neither a share above 0%% and up to 100%%, nor a number of nodes", text)
	}
	return nil
}

// of is never zero, so that an empty selection cannot pass.
func (q Quota) of(nodes int) int {
	return max(1, q.nodes, int(math.Ceil(q.percent*float64(nodes)/100-1e-9)))
}

// judge returns TimedOut for a roll-out that is not decided yet.
func (g Gate) judge(r api.Rollout) Result {
	result := Result{Outcome: TimedOut, Needed: g.Min.of(r.Nodes), Rollout: r}
	reach := fmt.Sprintf("%s is on %d of %s in %s", r.Commit, r.NodesWithIt, human.Count(r.Nodes, "node"), r.Environment)
	switch {
	case r.BrokenNodes > 0:
		result.Outcome, result.Summary = Broke, fmt.Sprintf("%s, and broke %d.", reach, r.BrokenNodes)
	case r.Behind != "":
		result.Summary = "Runtrail is behind: " + r.Behind + "."
	case len(r.UnknownNodes) > 0:
		result.Summary = fmt.Sprintf("%s, but no node there that is not retired fits %s.", reach, human.List(r.UnknownNodes, 5))
	case r.Nodes == 0:
		result.Summary = fmt.Sprintf("No node in %s fits.", r.Environment)
	case r.CurrentCommit == "":
		result.Summary = fmt.Sprintf("No catalog of %s has named a commit: check its config_version.", r.Environment)
	case r.FirstSeen == nil:
		result.Summary = fmt.Sprintf("No catalog of %s has carried %s. The last commit there is %s.", r.Environment, r.Commit, r.CurrentCommit)
	case r.RolledBack:
		result.Summary = fmt.Sprintf("%s, but was rolled back. The commit there now is %s.", reach, r.CurrentCommit)
	case r.NodesWithIt < result.Needed:
		result.Summary = fmt.Sprintf("%s, and %d must have it (%s).", reach, result.Needed, lacking(r.States))
	case r.NodesInDoubt > 0:
		result.Summary = fmt.Sprintf("%s, but %d failed to compile just before it was first seen, and must run again.", reach, r.NodesInDoubt)
	case r.CurrentCommit != r.Commit:
		result.Outcome, result.Summary = Passed, fmt.Sprintf("%s, counting those on later commits up to %s, and broke none.", reach, r.CurrentCommit)
	default:
		result.Outcome, result.Summary = Passed, reach+", and broke none."
	}
	return result
}

func lacking(states map[string]int) string {
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(states)) {
		if state != "has_it" {
			parts = append(parts, fmt.Sprintf("%s: %d", human.Words(state), states[state]))
		}
	}
	if parts == nil {
		return "there are no more"
	}
	return strings.Join(parts, ", ")
}

// Text lists who is broken and who is missing, under the summary.
func (r Result) Text() string {
	lines := []string{r.Summary}
	if r.Outcome == TimedOut {
		lines[0] = "Time ran out. " + r.Summary
	}
	for _, node := range r.Broken {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("Broken   %s: %.200s %s", node.Certname, node.Message, node.Manifest)))
		if node.Evidence != "" {
			lines = append(lines, fmt.Sprintf("         %.200s", node.Evidence))
		}
	}
	if more := r.BrokenNodes - len(r.Broken); more > 0 {
		lines = append(lines, fmt.Sprintf("Broken   %d more", more))
	}
	for _, node := range r.Missing {
		lines = append(lines, fmt.Sprintf("Missing  %s: %s", node.Certname, node.Why()))
	}
	if more := r.MoreMissing(); more > 0 {
		lines = append(lines, fmt.Sprintf("Missing  %d more", more))
	}
	for i, line := range lines {
		lines[i] = human.OneLine(line)
	}
	return strings.Join(lines, "\n") + "\n"
}
