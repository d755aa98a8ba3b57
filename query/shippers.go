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

// Undelivered sums up the shipper_troubles view.
type Undelivered struct {
	Shippers    uint64 `json:"shippers" ch:"shippers"`
	DroppedRuns uint64 `json:"dropped_runs" ch:"dropped"`
	UnsentFiles uint64 `json:"unsent_files" ch:"unsent"`
}

// AllUndelivered has one row.
func AllUndelivered() Query[Undelivered] {
	return newQuery[Undelivered]("the shippers' troubles",
		"SELECT count() AS shippers, sum(dropped_runs) AS dropped, sum(unsent_files) AS unsent FROM shipper_troubles")
}
