package run

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const idTimeLayout = "20060102T150405Z"

// ID names a run whatever route it came by. It is also the store's sorting key.
type ID struct {
	Certname string
	// Second is the start cut to the UTC second, since routes differ in precision.
	Second time.Time
	// Transaction is the CRC-32 of the transaction UUID, and 0 without one.
	Transaction uint32
}

// ID returns the run's identity.
func (r *Run) ID() ID {
	return ID{
		Certname:    r.Certname,
		Second:      r.StartedAt.UTC().Truncate(time.Second),
		Transaction: crc32.ChecksumIEEE([]byte(strings.ToLower(r.TransactionUUID))),
	}
}

// String spells the ID as the run_id column does: 20261110T000807Z-486691b6-web01.example.com.
func (id ID) String() string {
	return fmt.Sprintf("%s-%08x-%s", id.Second.Format(idTimeLayout), id.Transaction, id.Certname)
}

// ParseID is the inverse of [ID.String].
func ParseID(text string) (ID, error) {
	if parts := strings.SplitN(text, "-", 3); len(parts) == 3 {
		second, timeErr := time.Parse(idTimeLayout, parts[0])
		transaction, hashErr := strconv.ParseUint(parts[1], 16, 32)
		if timeErr == nil && hashErr == nil && parts[2] != "" {
			return ID{Certname: parts[2], Second: second, Transaction: uint32(transaction)}, nil
		}
	}
	return ID{}, fmt.Errorf("%q is not a run id, which looks like 20261110T000807Z-486691b6-web01.example.com", text)
}

// ValidateCertname says why a name cannot be a node's, if it cannot.
func ValidateCertname(name string) error {
	switch {
	case name == "":
		return errors.New("it names no node")
	case len(name) > 255:
		return fmt.Errorf("its node name has %d bytes, over the limit of 255", len(name))
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("its node name %q holds control characters", name)
	}
	return nil
}

// Validate says why a run cannot be stored, if it cannot.
func (r *Run) Validate() error {
	if err := ValidateCertname(r.Certname); err != nil {
		return err
	}
	if r.StartedAt.IsZero() {
		return errors.New("it has no start time")
	}
	if KnownTime(r.StartedAt) == nil {
		return fmt.Errorf("its start time %s is outside 1970 to 2099: check the node's clock", r.StartedAt.Format(time.RFC3339))
	}
	return nil
}

// KnownTime returns nil for a time that is missing, or too far out for the store.
func KnownTime(t time.Time) *time.Time {
	if year := t.UTC().Year(); year < 1970 || year > 2099 {
		return nil
	}
	return &t
}

// TimeOrZero is the inverse of [KnownTime].
func TimeOrZero(known *time.Time) time.Time {
	if known == nil {
		return time.Time{}
	}
	return *known
}

// DefaultInterval is Puppet's runinterval, which stands in for a node's own until that is known.
const DefaultInterval = 30 * time.Minute

// ClockTolerance is how far a node's clock may be off and still be believed.
const ClockTolerance = 5 * time.Minute
