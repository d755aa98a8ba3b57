package diagnose

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// codeVersion is what a configuration version says of the code. By default it is
// a compile time, which says nothing.
type codeVersion struct {
	host, commit string
}

// commitLength is where commits are cut, because compilers abbreviate them differently.
const commitLength = 7

var (
	hexWord = regexp.MustCompile(`(?:^|[^[:alnum:]])([0-9a-f]{7,64})(?:[^[:alnum:]]|$)`)
	uuid    = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// timeLengths are those of a date, or a time since 1970, written as digits.
	timeLengths = []int{8, 10, 12, 13, 14}
)

// readCodeVersion knows HOST-ENVIRONMENT-COMMIT, which the usual control
// repository prints, and otherwise takes the first word that can be a commit.
func readCodeVersion(r *run.Run, environment string) codeVersion {
	if at := strings.LastIndex(r.ConfigurationVersion, "-"+environment+"-"); at > 0 && environment != "" {
		host, rest := r.ConfigurationVersion[:at], r.ConfigurationVersion[at+len(environment)+2:]
		if commit := firstCommit(rest, true); commit != "" {
			return codeVersion{host, commit}
		}
	}
	return codeVersion{commit: cmp.Or(firstCommit(r.ConfigurationVersion, false), firstCommit(r.CodeID, false))}
}

// firstCommit takes one that happens to be all digits only where a commit is expected.
func firstCommit(text string, expected bool) string {
	for _, groups := range hexWord.FindAllStringSubmatch(uuid.ReplaceAllString(text, ""), -1) {
		word := groups[1]
		hasLetters, hasDigits := strings.ContainsAny(word, "abcdef"), strings.ContainsAny(word, "0123456789")
		if hasLetters && (hasDigits || expected || word == text) || expected && !slices.Contains(timeLengths, len(word)) {
			return word[:commitLength]
		}
	}
	return ""
}

// compiler prefers the names that the compiler gave itself: the one that the agent
// used may be a load balancer's, and the report may have gone to another server.
func compiler(r *run.Run, log *runLog, catalog catalog, code codeVersion) string {
	if catalog.source == FromCache || catalog.source == FromLocal {
		return ""
	}
	used, _, err := net.SplitHostPort(r.ServerUsed)
	if err != nil {
		used = r.ServerUsed
	}
	for _, fullName := range []string{used, r.Producer} {
		if strings.HasPrefix(fullName, code.host+".") {
			code.host = fullName
		}
	}
	return cmp.Or(log.last(puppetmsg.CompiledBy).Detail, code.host, used, r.Producer)
}
