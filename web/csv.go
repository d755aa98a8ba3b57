package web

import (
	"cmp"
	"encoding/json"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/server/api"
)

// maxDownload is how many rows a CSV file has at most.
const maxDownload = 100_000

// sendCSV answers with a CSV file of those of the rows' JSON fields.
func sendCSV[Row any](v *visit, name string, columns []string, rows []Row) error {
	table := api.SQLResult{Truncated: len(rows) > maxDownload}
	for _, column := range columns {
		table.Columns = append(table.Columns, api.Column{Name: column})
	}
	for _, row := range rows[:min(len(rows), maxDownload)] {
		var fields map[string]json.RawMessage
		encoded, _ := json.Marshal(row) // Neither step can fail for a row.
		_ = json.Unmarshal(encoded, &fields)
		cells := make([]json.RawMessage, len(columns))
		for i, column := range columns {
			cells[i] = fields[column]
		}
		table.Rows = append(table.Rows, cells)
	}
	v.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="`+name+`.csv"`)
	return cmp.Or(send(v, table, "csv"), errAnswered)
}
