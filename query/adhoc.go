package query

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// A result is cut at so many rows, or bytes of JSON.
const (
	maxRows       = 100_000
	maxResultSize = 32 << 20
)

// AdHoc runs a person's query as it is.
func (r *Reader) AdHoc(caller context.Context, query string) (api.SQLResult, error) {
	result := api.SQLResult{Columns: []api.Column{}, Rows: [][]json.RawMessage{}}
	ctx, end, err := r.begin(caller)
	if err != nil {
		return result, err
	}
	defer end()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := r.db.Query(ctx, query)
	if err != nil {
		return result, withArguments(err, query)
	}
	defer rows.Close()
	types := rows.ColumnTypes()
	for _, column := range types {
		result.Columns = append(result.Columns, api.Column{Name: column.Name(), Type: column.DatabaseTypeName()})
	}

	for size := 0; rows.Next(); {
		if len(result.Rows) == maxRows || size >= maxResultSize {
			result.Truncated = true
			cancel() // Or closing would read all the rest.
			return result, nil
		}
		values := make([]any, len(types))
		for i, column := range types {
			values[i] = reflect.New(column.ScanType()).Interface()
		}
		if err := rows.Scan(values...); err != nil {
			return result, err
		}
		row := make([]json.RawMessage, len(values))
		for i, value := range values {
			if row[i], err = encode(plain(reflect.ValueOf(value), isDate(result.Columns[i].Type))); err != nil {
				return result, fmt.Errorf("column %s: %w", result.Columns[i].Name, err)
			}
			size += len(row[i])
		}
		result.Rows = append(result.Rows, row)
	}
	if len(types) == 0 && rows.Err() == nil {
		result.Columns = describe(ctx, r.db, query)
	}
	return result, rows.Err()
}

// withArguments says how to give a view its parameters, where ClickHouse only says that one is not set.
func withArguments(err error, query string) error {
	refusal, ok := errors.AsType[*clickhouse.Exception](err)
	if !ok {
		return err
	}
	examples := map[string]string{"since": "now() - INTERVAL 1 DAY", "until": "now()", "step": "3600", "commit": "''", "environment": "'production'"}
	for _, view := range views.All() {
		use := regexp.MustCompile(`(?i)\b(?:FROM|JOIN)\s+` + view.Name + `\b\s*(\()?`).FindStringSubmatch(query)
		if len(view.Parameters) == 0 || use == nil || use[1] != "" && refusal.Code != store.UnknownParameter {
			continue
		}
		var arguments []string
		for _, name := range view.Parameters {
			arguments = append(arguments, name+" = "+examples[name])
		}
		return &clickhouse.Exception{Code: refusal.Code, Message: fmt.Sprintf("The view %s needs %s, as in %[1]s(%[3]s).\n\n%s",
			view.Name, human.List(view.Parameters, len(view.Parameters)), strings.Join(arguments, ", "), refusal.Message)}
	}
	return err
}

// describe returns a query's columns, which an empty result over HTTP leaves out.
// Statements such as SHOW cannot be described, and get none.
func describe(ctx context.Context, reader clickhouse.Conn, query string) []api.Column {
	columns := []api.Column{}
	rows, err := reader.Query(ctx, "DESCRIBE ("+strings.TrimRight(query, "; \t\r\n")+"\n)")
	if err != nil {
		return columns
	}
	defer rows.Close()
	var column api.Column
	into := append([]any{&column.Name, &column.Type}, slices.Repeat([]any{new(string)}, max(0, len(rows.Columns())-2))...)
	for rows.Next() && rows.Scan(into...) == nil {
		columns = append(columns, column)
	}
	return columns
}

func isDate(columnType string) bool {
	return strings.Contains(columnType, "Date") && !strings.Contains(columnType, "DateTime")
}

// plain turns a scanned value into one that JSON can hold: it has no NaN, only
// text for keys, and would write an Array(UInt8) in base64.
func plain(value reflect.Value, date bool) any {
	if !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil() {
		return nil
	}
	switch v := value.Interface().(type) {
	case time.Time:
		if date {
			return v.Format(time.DateOnly)
		}
		return v
	case *time.Time:
		return plain(value.Elem(), date)
	case json.Marshaler, fmt.Stringer:
		return v
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return plain(value.Elem(), date)
	case reflect.Float32, reflect.Float64:
		if f := value.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return nil
		}
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = plain(value.Index(i), date)
		}
		return items
	case reflect.Map:
		entries := make(map[string]any, value.Len())
		for key, entry := range value.Seq2() {
			entries[fmt.Sprint(key)] = plain(entry, date)
		}
		return entries
	default:
	}
	return value.Interface()
}

func encode(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
