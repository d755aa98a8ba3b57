package query

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/runtrail/runtrail/internal/store"
)

// Cursor is a row's place in a sorted list. A page that begins after one is the same
// whatever has been added before it.
type Cursor struct {
	SortKey string `json:"-" ch:"sort_key"`
	// Name breaks ties. It is unique in the list.
	Name string `json:"-" ch:"sort_name"`
}

// Key spells the cursor for a URL.
func (c Cursor) Key() string {
	return base64.RawURLEncoding.EncodeToString([]byte(c.Name + "\x00" + c.SortKey))
}

// ParseCursor is the inverse of [Cursor.Key].
func ParseCursor(key string) (*Cursor, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(key)
	name, sortKey, found := strings.Cut(string(decoded), "\x00")
	if err != nil || !found {
		return nil, errors.New("it is not the key of a next page")
	}
	return &Cursor{sortKey, name}, nil
}

// Page picks a stretch of a sorted list. With no limit, it is all the rest.
type Page struct {
	After *Cursor
	Limit int
}

// clauses ends a statement that selects sort_key and sort_name. QUALIFY leaves the
// earlier pages' rows, and those that only keeps out, to window functions, which can so count the whole list.
func (p Page) clauses(descending bool, only ...string) string {
	beyond, direction, qualify := ">", "", ""
	if descending {
		beyond, direction = "<", " DESC"
	}
	if p.After != nil {
		only = append(only, fmt.Sprintf("(sort_key %s %s OR sort_key = %[2]s AND sort_name > %s)", beyond, store.Quote(p.After.SortKey), store.Quote(p.After.Name)))
	}
	if len(only) > 0 {
		qualify = "QUALIFY " + strings.Join(only, " AND ")
	}
	return joinLines(qualify, "ORDER BY sort_key"+direction+", sort_name", limit(p.Limit))
}

func limit(rows int) string {
	if rows == 0 {
		return ""
	}
	return fmt.Sprint("LIMIT ", rows)
}

// Tally counts the rows of a whole list by one of their columns. Each row has it, which spares a second query.
type Tally struct {
	Counts map[string]uint64 `json:"-" ch:"tally"`
}

func tallyBy(column string) string {
	return "sumMap(map(" + column + ", toUInt64(1))) OVER () AS tally"
}

// Counted returns the tally.
func (t Tally) Counted() map[string]uint64 { return t.Counts }
