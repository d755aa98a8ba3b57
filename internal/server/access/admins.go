package access

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
)

func (g *Guard) person(name string) Visitor {
	if slices.Contains(g.settings.Admins, name) {
		return holder(name, Admin)
	}
	return holder(name, Read)
}

// WhyNoAdmin explains why a visitor is not an administrator.
func (g *Guard) WhyNoAdmin(v Visitor) string {
	if v.Program {
		return "the credentials of " + v.Name + " were made for less"
	}
	if mistake := g.misspelling(v.Name); mistake != nil {
		return mistake.Error()
	}
	return "the server's --admins does not name " + v.Name
}

// misspelling returns an error if --admins has the name with other capitals.
func (g *Guard) misspelling(name string) error {
	admins := g.settings.Admins
	i := slices.IndexFunc(admins, func(admin string) bool { return strings.EqualFold(admin, name) })
	if i < 0 || slices.Contains(admins, name) {
		return nil
	}
	if _, isAnother := g.people.Current().entries[admins[i]]; isAnother {
		return nil
	}
	return fmt.Errorf("the server's --admins names %s and not %s, and capitals count", admins[i], name)
}

func (g *Guard) misspeltAdmins() (mistakes []error) {
	for _, name := range slices.Sorted(maps.Keys(g.people.Current().entries)) {
		if mistake := g.misspelling(name); mistake != nil {
			mistakes = append(mistakes, mistake)
		}
	}
	return mistakes
}

func (g *Guard) warnOfAdmins(log *slog.Logger) {
	for _, mistake := range g.misspeltAdmins() {
		log.Error("someone who seems meant to be an administrator may only read", "error", mistake)
	}
	for _, admin := range g.settings.Admins {
		if _, known := g.people.Current().entries[admin]; !known && g.settings.ProxyHeader == "" {
			log.Warn("--admins names someone whom --htpasswd does not let in", "name", admin)
		}
	}
}
