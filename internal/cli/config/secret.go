package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/runtrail/runtrail/internal/input/puppet"
)

// Secret is a setting that can hold a password. @FILE stands for the content of that file.
type Secret string

// UnmarshalText reads the file, if the text names one.
func (s *Secret) UnmarshalText(text []byte) (err error) {
	if path, isFile := strings.CutPrefix(string(text), "@"); isFile {
		if text, err = puppet.ReadFileText(kong.ExpandPath(path)); err != nil {
			return fmt.Errorf("read the secret in %s: %w", path, err)
		}
	}
	*s = Secret(strings.TrimSpace(string(text)))
	return nil
}

// Strings returns the secrets' texts.
func Strings(secrets []Secret) (texts []string) {
	for _, secret := range secrets {
		texts = append(texts, string(secret))
	}
	return texts
}

var typedSecret = regexp.MustCompile(`://[^/\s]*@|[?&]password=|--token[= ][^@]`)

// warnOfTypedSecrets is all that can be done: by now any user of the host could have read them.
func warnOfTypedSecrets(name string) {
	if typedSecret.MatchString(strings.Join(os.Args[1:], " ")) {
		fmt.Fprintf(os.Stderr, "%s: warning: ps shows the password on this command line to every user; give the flag @FILE, or use its variable\n", name)
	}
}
