// Package puppetssl does mutual TLS with the certificates that Puppet has given a host.
package puppetssl

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/host/puppetconf"
)

// Settings are the flags that say where the certificates are. What is empty is looked for.
type Settings struct {
	Dir      string `group:"Puppet's certificates" name:"ssldir" type:"path" placeholder:"DIR" help:"Puppet's ssldir. By default it is looked for in the usual places."`
	Certname string `group:"Puppet's certificates" name:"ssl-certname" placeholder:"NAME" help:"Which certificate there is this host's, where there are several."`
	CRL      string `group:"Puppet's certificates" name:"crl" type:"path" placeholder:"FILE" help:"The CA's revocation list, which you then keep current. By default the server gets it from the CA."`
}

// files are those of one certname.
type files struct{ dir, certificate, key, ca, crl string }

func (s Settings) dirs() []string {
	if s.Dir == "" {
		return puppetconf.UsualSSLDirs()
	}
	return []string{s.Dir}
}

func (s Settings) filesIn(dir, name string) files {
	return files{
		dir:         dir,
		certificate: filepath.Join(dir, "certs", name+".pem"), key: filepath.Join(dir, "private_keys", name+".pem"),
		ca: filepath.Join(dir, "certs", "ca.pem"), crl: cmp.Or(s.CRL, filepath.Join(dir, "crl.pem")),
	}
}

func (s Settings) find() (files, error) {
	dirs := s.dirs()
	var denied error
	for _, dir := range dirs {
		names, err := keyNames(dir)
		if errors.Is(err, fs.ErrPermission) {
			denied = err
		}
		if len(names) == 0 {
			continue
		}
		name := s.Certname
		if name == "" {
			if name, err = ownName(dir, names); err != nil {
				return files{}, err
			}
		}
		return s.filesIn(dir, name), nil
	}
	if denied != nil {
		return files{}, fmt.Errorf("%w; run as a user who may read Puppet's private key, or name a copy of the folder with --ssldir", denied)
	}
	return files{}, fmt.Errorf(`Puppet has no private key in %s: let the agent run once, or give --ssldir the path that "puppet config print ssldir" prints`, //nolint:staticcheck // It begins with a name.
		strings.Join(dirs, " or "))
}

func keyNames(dir string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(dir, "private_keys"))
	for _, entry := range entries {
		if name, isKey := strings.CutSuffix(entry.Name(), ".pem"); isKey {
			names = append(names, name)
		}
	}
	return names, err
}

// ownName picks among several keys, which a CA's host has, and one that was cloned or renamed.
func ownName(dir string, names []string) (string, error) {
	if len(names) == 1 {
		return names[0], nil
	}
	if conf, _ := puppetconf.ForSSLDir(puppetconf.Packaged(), dir); conf != nil {
		for _, name := range conf.Certnames() {
			if slices.Contains(names, name) {
				return name, nil
			}
		}
	}
	host, _ := os.Hostname()
	likely := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name+".", strings.ToLower(host)+".") })
	if len(likely) != 1 {
		return "", fmt.Errorf("%s has keys for %s: say which is this host's with --ssl-certname", dir, strings.Join(names, ", "))
	}
	return likely[0], nil
}
