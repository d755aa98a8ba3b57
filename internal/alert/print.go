package alert

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/server/api"
)

// PrintReplay writes each rule, with a line for each time that it would have fired.
func PrintReplay(to io.Writer, replay api.Replay) error {
	out := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "From %s to %s UTC.\n", replay.Since.Format(time.DateTime), replay.Until.Format(time.DateTime))
	for _, rule := range replay.Rules {
		fmt.Fprintf(out, "\n%s: %s\n", rule.Name, human.OneLine(rule.Condition))
		switch {
		case rule.Error != "":
			fmt.Fprintf(out, "  It fails: %s\n", human.OneLine(rule.Error))
		case rule.StepSeconds == 0:
		case len(rule.Alerts) == 0:
			fmt.Fprintf(out, "  It would not have fired, evaluated every %s.\n", human.Seconds(rule.StepSeconds))
		default:
			fmt.Fprintf(out, "  It would have fired %s, evaluated every %s.\n", human.Count(len(rule.Alerts), "time"), human.Seconds(rule.StepSeconds))
			fmt.Fprintln(out, "  Fired\tResolved\tAt its worst")
		}
		for _, a := range rule.Alerts {
			resolved := "still firing"
			if a.ResolvedAt != nil {
				resolved = a.ResolvedAt.Format(time.DateTime)
			}
			fmt.Fprintf(out, "  %s\t%s\t%s\n", a.FiredAt.Format(time.DateTime), resolved, human.OneLine(a.PeakSummary))
		}
		if rule.Note != "" {
			fmt.Fprintf(out, "  %s\n", rule.Note)
		}
	}
	return out.Flush()
}
