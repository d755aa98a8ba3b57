package redact

import (
	"regexp"
	"slices"
	"strings"
)

// secrecy is how far a name says that its value is a secret.
type secrecy int

const (
	public secrecy = iota
	// hinted is for a name such as password_prod, in which a word of unknown meaning follows.
	hinted
	named
)

// nameCues are such that every name which is not public has one.
const nameCues = "pass,pwd,_pw,-pw,.pw,rootpw,bindpw,adminpw,secret,token,key,credential,auth,psk,community"

var (
	cuesOfNames = indexCues([]finder{{cues: nameCues}})

	wordOfName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// secretWord may be joined to another, as in PGPASSWORD.
	secretWord = regexp.MustCompile(`(?:password|passwd|passphrase|passcode|secret|token|apikey|accesskey|secretkey|authkey|activationkey|authtok|pass|pwd)$|` +
		`^(?:(?:db|root|admin|user|bind)?pw|credentials?|masterauth|psk|r[ow]community)$`)

	// secretKeys are the words that make a secret of a key which follows. Most keys are public, or mere names.
	secretKeys = setOf("api access secret private priv encryption encrypt signing master license licence auth shared preshared " +
		"account activation app application client session integration routing service subscription unseal")
	// otherPass is one that is no password, with the word before it.
	otherPass = regexp.MustCompile(`(?:by|com|sur|tres|over|under|low|high|multi|last|ask|proxy|fastcgi|uwsgi|scgi|grpc|first|second|single|fsck)pass$`)
	// negations begin the name of an option that takes no value, as in --no-password.
	negations = setOf("no ask without skip prompt show hide use allow permit require")
	// synonyms follow a secret word without changing what it is.
	synonyms = setOf("key hash value base old new string plain plaintext b")
	// aspects make a name one of something about a secret, as in token_ttl.
	aspects = setOf("file files path dir directory folder url uri endpoint id name names user username type method length len ttl timeout " +
		"expiry expiration expire expires age days policy authentication encryption algorithm algo format provider backend driver command cmd " +
		"script stdin env fd prompt header field attribute attr check min max count size limit mode store storage helper cache rounds history " +
		"lifetime lifespan validity required enabled reset server host port version scheme ref arn manager service quality complexity " +
		"interval bucket filter login change changed warn rotation source location sync through auth rb pp sh py conf yaml json txt pem")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// secrecyOf reads a name in any style: db_password, DB_PASSWORD, dbPassword or --db-password.
func secrecyOf(name string) (found secrecy) {
	if cuesOfNames.in(name) == 0 {
		return public
	}
	var before string
	for _, word := range wordOfName.FindAllString(name, -1) {
		switch word = strings.ToLower(word); {
		case before == "existing": // It names one that is kept elsewhere.
		case word == "key" && secretKeys[before], secretWord.MatchString(word) && !otherPass.MatchString(before+word):
			found = named
		case aspects[word]:
			found = public
		case !synonyms[word]:
			found = min(found, hinted)
		}
		before = word
	}
	return found
}

func isSwitch(name string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "-")
	return negations[first]
}

// isPlainWord reports whether a name could as well be a word of a sentence.
func isPlainWord(name string) bool {
	return slices.Contains([]string{"password", "passwd", "passphrase", "pass", "pwd", "secret", "token", "credential", "credentials"}, strings.ToLower(name))
}
