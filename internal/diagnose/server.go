package diagnose

import (
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
)

// ProblemOfServer reads a message of Puppet Server's own log. Of its warnings, only that of an empty variable in Hiera counts.
func ProblemOfServer(message string, isError bool) (certname string, p Problem, isWrong bool) {
	if !isError && puppetmsg.Match(message).Kind != puppetmsg.EmptyVariable {
		return "", p, false
	}
	event := Event{Message: message, Cause: puppetmsg.CauseOf(message), Manifest: puppetmsg.PlaceOf(message), Reason: reasons.Find(message, reasons.FromServer)}
	s := Summary{Certname: puppetmsg.NodeNamed(message)}
	return s.Certname, s.problemFrom(reasons.FromServer, event), true
}
