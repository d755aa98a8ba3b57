package samples

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

func randomText(r *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func randomTime(r *rand.Rand) time.Time {
	return time.Unix(1_790_000_000+r.Int64N(30_000_000), 0).UTC()
}

const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"

// VaryingTexts are the ways in which one error's text differs from node to node.
var VaryingTexts = map[string]func(r *rand.Rand, certname string) string{
	"mktemp's file": func(r *rand.Rand, _ string) string { return "/tmp/tmp." + randomText(r, lower+upper+digits, 10) },
	"Puppet's file": func(r *rand.Rand, _ string) string {
		return fmt.Sprintf("/etc/motd20261229-%d-%s", r.IntN(99999), randomText(r, lower+digits, 6))
	},
	"pip's folder":   func(r *rand.Rand, _ string) string { return "/tmp/pip-install-" + randomText(r, lower+digits+"_", 8) },
	"a request's id": func(r *rand.Rand, _ string) string { return "request id: " + randomText(r, upper+digits, 16) },
	"a shouted name": func(_ *rand.Rand, certname string) string { return strings.ToUpper(strings.Split(certname, ".")[0]) },
	"an IPv6 address": func(r *rand.Rand, _ string) string {
		return fmt.Sprintf("2001:db8:%x::%x", r.IntN(65536), r.IntN(65536))
	},
	"milliseconds":    func(r *rand.Rand, _ string) string { return fmt.Sprintf("%dms", r.IntN(9000)) },
	"a compiler":      func(r *rand.Rand, _ string) string { return fmt.Sprintf("compiler%02d", 1+r.IntN(12)) },
	"an ISO time":     func(r *rand.Rand, _ string) string { return randomTime(r).Format(time.RFC3339) },
	"a date in words": func(r *rand.Rand, _ string) string { return randomTime(r).Format("Monday, 2 January 2006") },
	"a bare number":   func(r *rand.Rand, _ string) string { return fmt.Sprint(400 + r.IntN(105)) },
	"a word of noise": func(r *rand.Rand, _ string) string { return randomText(r, lower, 8) },
	"a person": func(r *rand.Rand, _ string) string {
		return strings.Fields("alice bob carol dave erin admin test")[r.IntN(7)]
	},
	"a list": func(r *rand.Rand, _ string) string { return strings.Repeat(randomText(r, lower, 6)+", ", 1+r.IntN(4)) },
}
