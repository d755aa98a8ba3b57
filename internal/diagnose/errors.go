package diagnose

import (
	"iter"
	"slices"
)

// mostErrors bounds what one run adds to the findings. One more error then stands for the rest, so that they are never taken for none.
const mostErrors = 100

// ErrorSignatures returns the errors that cost the run its catalog or a resource, each without the parts that are known to vary.
func ErrorSignatures(certname string, events []Event) []string {
	signatures := []string{}
	for signature := range listedErrors(certname, events) {
		signatures = append(signatures, signature)
	}
	return signatures
}

// ErrorKeys returns the fingerprint of each of [Summary.Errors], and the further ones of those errors for which its last stands.
func (d *Diagnosis) ErrorKeys() (listed, unlisted []uint64) {
	for _, event := range listedErrors(d.Certname, d.Events) {
		listed = append(listed, d.ProblemOf(event).Fingerprint)
	}
	if len(listed) <= mostErrors {
		return listed, nil
	}
	for _, event := range costlyErrors(d.Certname, d.Events) {
		if key := d.ProblemOf(event).Fingerprint; !slices.Contains(listed, key) {
			unlisted = append(unlisted, key)
		}
	}
	slices.Sort(unlisted)
	return listed, slices.Compact(unlisted)
}

// listedErrors is [costlyErrors] within the bound.
func listedErrors(certname string, events []Event) iter.Seq2[string, Event] {
	return func(yield func(string, Event) bool) {
		count := 0
		for signature, event := range costlyErrors(certname, events) {
			if count++; count > mostErrors {
				rest := Event{Type: EventOtherError, Cause: event.Cause, Message: "The run has more errors than Runtrail tells apart"}
				yield(signatureOf(certname, rest), rest)
				return
			} else if !yield(signature, event) {
				return
			}
		}
	}
}

// costlyErrors has each signature once, with its first event.
func costlyErrors(certname string, events []Event) iter.Seq2[string, Event] {
	return func(yield func(string, Event) bool) {
		// Those that follow the catalog's first only say that it ended the run.
		ofCatalog := OfType(events, EventCatalogError)
		seen := map[string]bool{}
		for _, event := range unlikeFirst(append(ofCatalog[:min(1, len(ofCatalog))], OfType(events, EventResourceFailed)...), mostErrors) {
			if signature := signatureOf(certname, event); !seen[signature] {
				if seen[signature] = true; !yield(signature, event) {
					return
				}
			}
		}
	}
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
