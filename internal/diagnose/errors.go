package diagnose

import (
	"slices"
)

// mostErrors bounds what one run adds to the findings. One more error then stands for the rest, so that they are never taken for none.
const mostErrors = 100

// ErrorSignatures returns the errors that cost the run its catalog or a resource, each without the parts that are known to vary.
func ErrorSignatures(certname string, events []Event) []string {
	signatures := []string{}
	for _, event := range costlyErrors(certname, events) {
		signatures = append(signatures, signatureOf(certname, event))
	}
	return signatures
}

// costlyErrors has one event for each signature.
func costlyErrors(certname string, events []Event) (errors []Event) {
	// Those that follow the catalog's first only say that it ended the run.
	ofCatalog := OfType(events, EventCatalogError)
	var seen []string
	for _, event := range unlikeFirst(append(ofCatalog[:min(1, len(ofCatalog))], OfType(events, EventResourceFailed)...), mostErrors) {
		switch s := signatureOf(certname, event); {
		case slices.Contains(seen, s):
		case len(errors) == mostErrors:
			return append(errors, Event{Type: EventOtherError, Cause: event.Cause, Message: "The run has more errors than Runtrail tells apart"})
		default:
			errors, seen = append(errors, event), append(seen, s)
		}
	}
	return errors
}

// unlikeFirst leaves errors that fit their room in order. Of more, it puts one of each reason and line of code first, so that a mass of like errors hides no other.
func unlikeFirst(errors []Event, room int) []Event {
	if len(errors) <= room {
		return errors
	}
	var unlike, rest []Event
	seen := map[[2]string]bool{}
	for _, event := range errors {
		if key := [2]string{event.Reason, event.Manifest}; seen[key] {
			rest = append(rest, event)
		} else {
			seen[key], unlike = true, append(unlike, event)
		}
	}
	return append(unlike, rest...)
}
