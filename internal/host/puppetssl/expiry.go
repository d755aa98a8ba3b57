package puppetssl

import (
	"cmp"
	"crypto/x509"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/run"
)

// Expiries says when this host's certificate, its CA's and its revocation list expire, as far as it can read them. It needs no private key.
// The host's name is that of its key, or else the one given.
func (s Settings) Expiries(name string) *run.Certificates {
	found, err := s.find()
	if err != nil {
		found = s.findPublic(name)
	} else {
		name = strings.TrimSuffix(filepath.Base(found.key), ".pem")
	}
	read := &run.Certificates{Certname: name, ReadAt: time.Now()}
	for _, file := range [][2]string{{run.OwnCertificate, found.certificate}, {run.CACertificate, found.ca}, {run.RevocationList, found.crl}} {
		info, err := os.Stat(file[1])
		if err != nil {
			continue
		}
		content, _ := os.ReadFile(file[1]) // What cannot be read is left out.
		if first, err := FirstToExpire(file[0], content, info.ModTime()); err == nil {
			if conf, _ := puppetconf.ForSSLDir(puppetconf.Packaged(), found.dir); conf != nil && first.Kind == run.OwnCertificate {
				first.RenewSeconds = uint32(conf.RenewalInterval().Seconds())
			}
			read.All = append(read.All, first)
		}
	}
	return read
}

// findPublic is for a user who may not list the private keys.
func (s Settings) findPublic(name string) files {
	for _, dir := range s.dirs() {
		if _, err := os.Stat(filepath.Join(dir, "certs", "ca.pem")); err == nil {
			return s.filesIn(dir, cmp.Or(s.Certname, name))
		}
	}
	return files{}
}

// FirstToExpire reads a file of one of the kinds. Of several for one name, the last to expire counts, since it has replaced the others.
func FirstToExpire(kind string, content []byte, written time.Time) (run.Certificate, error) {
	var (
		byName = map[string]run.Certificate{}
		err    error
	)
	add := func(name string, from, until time.Time) {
		if until = storable(until); !byName[name].ExpiresAt.After(until) {
			byName[name] = run.Certificate{Kind: kind, Subject: name, ValidFrom: storable(from), ExpiresAt: until, WrittenAt: storable(slices.MinFunc([]time.Time{written, time.Now()}, time.Time.Compare))}
		}
	}
	if kind == run.RevocationList {
		var lists []*x509.RevocationList
		lists, err = parsePEM("it", content, "X509 CRL", x509.ParseRevocationList)
		for _, list := range lists {
			add(list.Issuer.CommonName, list.ThisUpdate, cmp.Or(list.NextUpdate, lastTime))
		}
	} else {
		var certificates []*x509.Certificate
		certificates, err = parsePEM("it", content, "CERTIFICATE", x509.ParseCertificate)
		for _, certificate := range certificates {
			if add(certificate.Subject.CommonName, certificate.NotBefore, certificate.NotAfter); kind == run.OwnCertificate {
				break // The others are its issuers.
			}
		}
	}
	if err != nil {
		return run.Certificate{}, err
	}
	return slices.MinFunc(slices.Collect(maps.Values(byName)), func(a, b run.Certificate) int {
		return cmp.Or(a.ExpiresAt.Compare(b.ExpiresAt), cmp.Compare(a.Subject, b.Subject))
	}), nil
}

var lastTime = time.Date(2099, 12, 31, 0, 0, 0, 0, time.UTC)

// storable is for a CA that lasts a hundred years.
func storable(t time.Time) time.Time {
	return time.Unix(min(max(t.Unix(), 0), lastTime.Unix()), 0).UTC()
}

// Teller passes on a host's expiries when they change, and daily so that a host which is gone can be told from one that is not.
type Teller struct {
	told run.Certificates
}

// Tell calls send if there is anything to say.
func (t *Teller) Tell(now *run.Certificates, send func(*run.Certificates) error) error {
	for i, one := range now.All { // An agent writes its revocation list again without a change.
		if at := slices.IndexFunc(t.told.All, func(told run.Certificate) bool { return told.Kind == one.Kind && told.ExpiresAt.Equal(one.ExpiresAt) }); at >= 0 {
			now.All[i].WrittenAt = t.told.All[at].WrittenAt
		}
	}
	if len(now.All) == 0 || slices.Equal(now.All, t.told.All) && now.Certname == t.told.Certname && time.Since(t.told.ReadAt) < 24*time.Hour {
		return nil
	}
	err := send(now)
	if err == nil {
		t.told = *now
	}
	return err
}
