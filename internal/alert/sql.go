package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/query"
)

// This file reads the rules that have SQL of their own.

// statement fills in $since and $until for the window that ends with the second at. $until is exclusive, as in the views.
func (r *Rule) statement(at time.Time) string {
	literal := func(t time.Time) string {
		return "toDateTime('" + t.Add(time.Second).UTC().Format(time.DateTime) + "', 'UTC')"
	}
	return strings.NewReplacer("$since", literal(at.Add(-r.Window)), "$until", literal(at)).Replace(r.SQL)
}

func (s Sources) surveyBySQL(ctx context.Context, r *Rule, into *survey) error {
	if s.SQLReader == nil {
		return errors.New(s.SQLOff)
	}
	result, err := s.SQLReader.AdHoc(ctx, r.statement(into.at))
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return errors.New(refusal.Message)
	} else if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if result.Truncated {
		return errors.New("the query has too many rows: leave out with HAVING those that cannot alert")
	} else if !slices.ContainsFunc(result.Columns, func(c api.Column) bool { return c.Name == "value" }) {
		return errors.New("the query has no column named value")
	}
	seen := map[string]bool{}
	for _, row := range result.Rows {
		of, known, err := r.readRow(result.Columns, row)
		if err != nil {
			return err
		}
		id := fingerprint(of.labels)
		if seen[id] {
			return fmt.Errorf("the query has two rows for {%s}: group it by its other columns", formatLabels(of.labels))
		}
		if seen[id] = true; known {
			into.readings = append(into.readings, of)
		} else {
			into.unknown[id] = true
		}
	}
	return nil
}

// readRow reports whether the value is known, which null, NaN and infinity are not.
func (r *Rule) readRow(columns []api.Column, row []json.RawMessage) (of reading, known bool, err error) {
	own := map[string]string{}
	for i, column := range columns {
		switch text := string(row[i]); {
		case text == "null":
		case column.Name == "value":
			var number json.Number // Which also takes the quoted text of a Decimal.
			if err = json.Unmarshal(row[i], &number); err == nil {
				of.value, err = number.Float64()
			}
			if known = true; err != nil {
				return of, false, fmt.Errorf("the column value must be a number, not a %s", column.Type)
			}
		case column.Name == "nodes" && json.Unmarshal(row[i], &of.worstNodes) == nil:
			of.nodes, of.worstNodes = uint64(len(of.worstNodes)), of.worstNodes[:min(len(of.worstNodes), query.NamedNodes)]
		default:
			_ = json.Unmarshal(row[i], &text) // What is not a string stays as JSON spells it.
			own[labelName(column.Name)] = text
		}
	}
	of.labels = r.labelsFor(own)
	return of, known, nil
}
