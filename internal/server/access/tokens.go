package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

// tokenFormat begins what follows a name in the file, and is the version of that line's format.
const tokenFormat = "v1"

// grant is a line of the file. A token is random, so a quick hash will do.
type grant struct {
	right Right
	hash  string
}

func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

var tokenEntry = regexp.MustCompile(`^` + tokenFormat + `:(\w+):([0-9a-f]{64})$`)

func parseGrant(rest string) (grant, error) {
	fields := tokenEntry.FindStringSubmatch(rest)
	if fields == nil || !slices.Contains(Rights, Right(fields[1])) {
		return grant{}, errors.New(`expected NAME:` + tokenFormat + `:RIGHT:SHA256, as this release's "runtrail token" writes it`)
	}
	return grant{Right(fields[1]), fields[2]}, nil
}

func (g *Guard) holderOf(token string) (visitor Visitor, known bool) {
	hash := hashToken(token)
	for name, granted := range g.tokens.Current().entries {
		if granted.hash == hash {
			visitor = holder(name, granted.right)
			visitor.Program = true
			return visitor, true
		}
	}
	return visitor, false
}

var tokenName = regexp.MustCompile(`^[\w.@-]+$`)

// AddToken makes a token, and adds its hash to the file at path, which it creates if need be.
func AddToken(path, name string, right Right) (token string, err error) {
	if !tokenName.MatchString(name) {
		return "", fmt.Errorf("%q will not do for a name: use letters, digits and . _ - @", name)
	}
	known := readFile(path, parseGrant)
	if err := errors.Join(known.mistakes...); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if _, taken := known.entries[name]; taken {
		return "", fmt.Errorf("%s has a token named %s: to replace it, delete its line first", path, name)
	}
	token = "runtrail_" + strings.ToLower(rand.Text())
	line := fmt.Sprintf("%s:%s:%s:%s\n", name, tokenFormat, right, hashToken(token))
	if before, _ := os.ReadFile(path); len(before) > 0 && before[len(before)-1] != '\n' {
		line = "\n" + line
	}
	// In place, so that the file keeps the owner that lets the server read it.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(line)
	return token, errors.Join(err, file.Sync(), file.Close())
}
