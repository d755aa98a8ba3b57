package alert

import (
	"context"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

// pageAhead is how long before the expiry a second alert pages.
const pageAhead = 7 * 24 * time.Hour

// caExpiring holds whatever the file says, because no rule about runs can see it coming.
var caExpiring = &Rule{Name: "CAExpiring", signal: pipeline, Labels: map[string]string{"severity": "warning"}}

// checkCA has a reading for each of the CA's certificates and revocation lists that is due.
func (e *Engine) checkCA(ctx context.Context, now time.Time) (readings []reading, err error) {
	ctx, cancel := context.WithTimeout(ctx, ruleTimeout)
	defer cancel()
	due, err := query.ExpiringCA().All(ctx, e.config.DB)
	for _, one := range due {
		what, reason, expires := "The certificate of", "ca_expired", "expires"
		if one.Kind == run.RevocationList {
			what, reason = "The revocation list of", "crl_expired"
		}
		if one.ExpiresAt.Before(now) {
			expires = "expired"
		}
		of := reading{
			value: 1, remedy: reasons.Named(reason).RemedyFor(reasons.Error{}),
			summary: fmt.Sprintf("%s %q %s on %s, by the copy on %s. From then on no agent can run, or report that.",
				what, one.Subject, expires, one.ExpiresAt.UTC().Format("2006-01-02 15:04 UTC"), human.List(one.Hosts, 3)),
		}
		severities := []string{"warning"}
		if one.ExpiresAt.Sub(now) < pageAhead {
			severities = append(severities, "page")
		}
		for _, severity := range severities {
			of.labels = caExpiring.labelsFor(map[string]string{"kind": one.Kind, "subject": one.Subject})
			of.labels["severity"] = severity
			readings = append(readings, of)
		}
	}
	return readings, err
}
