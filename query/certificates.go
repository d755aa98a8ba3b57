package query

import (
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// Certificate is a row of the certificates view.
type Certificate struct {
	Kind      string    `json:"kind" ch:"kind"`
	Subject   string    `json:"subject" ch:"subject"`
	ExpiresAt time.Time `json:"expires_at" ch:"expires_at"`
}

// CertificatesOf has a host's, its own first.
func CertificatesOf(certname string) Query[Certificate] {
	return newQuery[Certificate]("the certificates", "SELECT "+columnsOf[Certificate]()+" FROM certificates",
		"WHERE certname = "+store.Quote(certname)+" ORDER BY kind != 'node', kind")
}

// Expiring is a certificate or list of the CA's, with the hosts that have it.
type Expiring struct {
	Certificate
	Hosts []string `ch:"hosts"`
}

// ExpiringCA has those that are due.
func ExpiringCA() Query[Expiring] {
	return newQuery[Expiring]("the CA's certificates",
		"SELECT "+columnsOf[Certificate]()+", arraySort(groupArray(certname)) AS hosts FROM certificates",
		"WHERE of_fleet AND due_at <= now() GROUP BY kind, subject, expires_at ORDER BY kind, subject")
}
