package redact

// validations is for what a validate_cmd prints, which quotes the file and often has no name beside a value.
// Puppet gives it a temporary file, whose name has the date.
var validations = finder{"Execution of '", func(text string) (found []span) {
	start := validationFailed().FindStringIndex(text)
	if start == nil {
		return nil
	}
	for _, at := range bareWord().FindAllStringIndex(text[start[1]:], -1) {
		if word := (span{start[1] + at[0], start[1] + at[1]}); looksRandom(word.of(text)) {
			found = append(found, word)
		}
	}
	return found
}}

var (
	validationFailed = lazily(`Execution of '[^\n]*?\d{8}-\d+-\w+[^\n]*?' returned \d+: `)
	bareWord         = lazily(`[^\s'"=:,;()<>\[\]{}]+`)
)
