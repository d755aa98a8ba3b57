package main

import (
	"fmt"
	"slices"
	"time"
)

// rowLimit keeps a slow build from holding the benchmark up.
const rowLimit = 100 * time.Second

// figure is a cell of the table. Less is better.
type figure struct {
	row, text string
	// value is 0 where a ratio means nothing.
	value float64
	// cutOff means that the true value is higher.
	cutOff bool
}

// buildColumn has the figures of one build.
type buildColumn struct {
	build string
	cells []figure
}

func (c *buildColumn) add(cell figure) {
	progress("%s: %s: %s", c.build, cell.row, cell.text)
	c.cells = append(c.cells, cell)
}

func (c *buildColumn) addTime(row string, took time.Duration) {
	c.add(figure{row: row, text: seconds(took), value: took.Seconds()})
}

// addLimitedTime is for what was given up at [rowLimit].
func (c *buildColumn) addLimitedTime(row string, took time.Duration) {
	if took < rowLimit {
		c.addTime(row, took)
		return
	}
	c.add(figure{row: row, text: "over " + seconds(rowLimit), value: rowLimit.Seconds(), cutOff: true})
}

func (c *buildColumn) addBytes(row string, bytes uint64) {
	c.add(figure{row: row, text: megabytes(bytes), value: float64(bytes)})
}

func (c *buildColumn) find(row string) figure {
	if i := slices.IndexFunc(c.cells, func(cell figure) bool { return cell.row == row }); i >= 0 {
		return c.cells[i]
	}
	return figure{}
}

func (c *buildColumn) print(title string) {
	printHead(title, "")
	for _, cell := range c.cells {
		printRow(cell.row, cell.text)
	}
}

// printBeside also has the rows that only one of the two got to.
func (c *buildColumn) printBeside(older *buildColumn, title string) {
	printHead(title, older.build, c.build, "Times better")
	printed := map[string]bool{}
	for _, cell := range slices.Concat(older.cells, c.cells) {
		if !printed[cell.row] {
			before, after := older.find(cell.row), c.find(cell.row)
			printRow(cell.row, before.text, after.text, timesBetter(before, after))
		}
		printed[cell.row] = true
	}
}

func timesBetter(before, after figure) string {
	if before.value == 0 || after.value == 0 || before.cutOff && after.cutOff {
		return ""
	}
	ratio := fmt.Sprintf("%.1f", before.value/after.value)
	switch {
	case before.cutOff:
		return "over " + ratio
	case after.cutOff:
		return "under " + ratio
	}
	return ratio
}
