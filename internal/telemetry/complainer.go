package telemetry

import "log/slog"

// Complainer logs a lasting problem once, not at every attempt. The zero value warns.
type Complainer struct {
	// Grave makes it an error.
	Grave bool
	last  string
}

// About takes the result of each attempt, also of those that succeed.
func (c *Complainer) About(log *slog.Logger, message string, err error) {
	switch {
	case err == nil:
		c.last = ""
	case err.Error() == c.last:
	case c.Grave:
		c.last = err.Error()
		log.Error(message, "error", err)
	default:
		c.last = err.Error()
		log.Warn(message, "error", err)
	}
}
