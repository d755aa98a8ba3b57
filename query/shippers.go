package query

import (
	"fmt"
	"time"
)

// ShipperTrouble is a row of the shipper_troubles view.
type ShipperTrouble struct {
	Certname      string     `json:"certname" ch:"certname"`
	Spool         string     `json:"spool" ch:"spool"`
	HeardAt       time.Time  `json:"heard_at" ch:"heard_at"`
	DroppedRuns   uint64     `json:"dropped_runs" ch:"dropped_runs"`
	LastDroppedAt *time.Time `json:"last_dropped_at" ch:"last_dropped_at"`
	UnsentFiles   uint64     `json:"unsent_files" ch:"unsent_files"`
	UnsentPaths   []string   `json:"unsent_paths" ch:"unsent_paths"`
	UnsentReasons []string   `json:"unsent_reasons" ch:"unsent_reasons"`
}

// ShipperTroubles has the shippers that could not deliver everything, the worst first.
func ShipperTroubles(limit int) Query[ShipperTrouble] {
	return newQuery[ShipperTrouble]("the shippers' troubles", "SELECT "+columnsOf[ShipperTrouble](), "FROM shipper_troubles",
		fmt.Sprintf("ORDER BY dropped_runs + unsent_files DESC, certname LIMIT %d", limit))
}

// Refusal is a row of the refused_reports view.
type Refusal struct {
	Sender  string    `json:"sender" ch:"sender"`
	Status  uint16    `json:"status" ch:"status"`
	Reason  string    `json:"reason" ch:"reason"`
	Reports uint64    `json:"reports" ch:"reports"`
	FirstAt time.Time `json:"first_at" ch:"first_at"`
	LastAt  time.Time `json:"last_at" ch:"last_at"`
}

// Refusals has the latest first.
func Refusals(rows int) Query[Refusal] {
	return newQuery[Refusal]("the refused reports", "SELECT "+columnsOf[Refusal](), "FROM refused_reports", "ORDER BY last_at DESC, sender, reason", limit(rows))
}

// Undelivered sums up the views shipper_troubles and refused_reports.
type Undelivered struct {
	Shippers       uint64 `json:"shippers" ch:"shippers"`
	DroppedRuns    uint64 `json:"dropped_runs" ch:"dropped"`
	UnsentFiles    uint64 `json:"unsent_files" ch:"unsent"`
	RefusedReports uint64 `json:"refused_reports" ch:"refused"`
}

// AllUndelivered has one row.
func AllUndelivered() Query[Undelivered] {
	return newQuery[Undelivered]("what was not delivered",
		"SELECT count() AS shippers, sum(dropped_runs) AS dropped, sum(unsent_files) AS unsent,",
		"    assumeNotNull((SELECT sum(reports) FROM refused_reports)) AS refused",
		"FROM shipper_troubles")
}
