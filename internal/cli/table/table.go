// Package table writes a query's result for a terminal, a spreadsheet or a program.
package table

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/server/api"
)

// Text writes aligned columns, a line to a row.
func Text(out io.Writer, result api.SQLResult) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, cells := range grid(result, "NULL", human.OneLine) {
		if _, err := io.WriteString(columns, strings.Join(cells, "\t")+"\n"); err != nil {
			return err
		}
	}
	return columns.Flush()
}

// formulaStart finds what a spreadsheet could take for the start of a formula. One that
// expects semicolons or tabs begins a cell after each of them, and after a line break.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([ "]*[=+\-@])`)

// CSV writes an apostrophe before any text that could be taken for a formula.
// [JSONLines] is the exact form.
func CSV(out io.Writer, result api.SQLResult) error {
	return csv.NewWriter(out).WriteAll(grid(result, "", func(text string) string {
		if strings.IndexAny(text, "\t\r\n") == 0 {
			text = "'" + text
		}
		return formulaStart.ReplaceAllString(text, "$1'$2")
	}))
}

// Cells returns the header and the rows as text.
func Cells(result api.SQLResult) [][]string {
	return grid(result, "NULL", func(text string) string { return text })
}

// decimalType is that of a number which JSON has as text, so that no digit is lost.
var decimalType = regexp.MustCompile(`^(?:Nullable\()?Decimal\(`)

// grid returns the header and the rows, with all text passed through escape.
func grid(result api.SQLResult, null string, escape func(string) string) [][]string {
	header := make([]string, len(result.Columns))
	for i, column := range result.Columns {
		header[i] = escape(column.Name)
	}
	lines := [][]string{header}
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			switch {
			case string(value) == "null":
				cells[i] = null
			case json.Unmarshal(value, &cells[i]) == nil:
				if !decimalType.MatchString(result.Columns[i].Type) {
					cells[i] = escape(cells[i])
				}
			case value[0] == '[' || value[0] == '{':
				cells[i] = escape(human.OneLine(string(value)))
			default:
				cells[i] = string(value)
			}
		}
		lines = append(lines, cells)
	}
	return lines
}

// JSONLines writes an object to a line, with its keys in the columns' order.
func JSONLines(out io.Writer, result api.SQLResult) error {
	buffered := bufio.NewWriter(out)
	for _, row := range result.Rows {
		line := []byte{'{'}
		for i, value := range row {
			if i > 0 {
				line = append(line, ',')
			}
			name, err := json.Marshal(result.Columns[i].Name)
			if err != nil {
				return err
			}
			line = append(append(append(line, name...), ':'), value...)
		}
		if _, err := buffered.Write(append(line, "}\n"...)); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
