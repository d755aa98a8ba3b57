// Package access tells who makes an HTTP request, and what they may do.
package access

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/reload"
)

// Right is what someone may do. To administer includes reading and importing.
type Right string

// The rights.
const (
	Send  Right = "send"
	Read  Right = "read"
	Admin Right = "admin"
)

// Rights lists them.
var Rights = []Right{Send, Read, Admin}

// Settings are the flags that say who may log in.
type Settings struct {
	Htpasswd        string    `group:"Access" type:"path" placeholder:"FILE" help:"The people who may read, as htpasswd -B writes them."`
	ProxyHeader     string    `group:"Access" placeholder:"NAME" help:"The header in which a proxy names the person that it has let in, such as X-Forwarded-User."`
	TrustedProxies  []Network `group:"Access" placeholder:"ADDRESS" help:"The addresses or ranges from which that header counts."`
	Admins          []string  `group:"Access" placeholder:"NAME" help:"The people who may also accept problems, retire and erase nodes, import, scrub, and replay what is set aside."`
	ReportsHtpasswd string    `group:"Access" type:"path" placeholder:"FILE" help:"The names and passwords with which Puppet Servers post reports."`
	Tokens          string    `group:"Access" type:"path" placeholder:"FILE" help:"The scripts' tokens, as runtrail token writes them."`
}

// On reports whether anyone can log in. If so, everyone must.
func (s Settings) On() bool { return s.Htpasswd+s.ReportsHtpasswd+s.Tokens+s.ProxyHeader != "" }

// Network is an address, or a range of them.
type Network struct{ netip.Prefix }

// UnmarshalText reads 192.0.2.1 or 192.0.2.0/24.
func (n *Network) UnmarshalText(text []byte) (err error) {
	if address, err := netip.ParseAddr(string(text)); err == nil {
		n.Prefix = netip.PrefixFrom(address, address.BitLen())
		return nil
	}
	if n.Prefix, err = netip.ParsePrefix(string(text)); err != nil {
		return fmt.Errorf("%q is neither an IP address nor a range such as 192.0.2.0/24", text)
	}
	return nil
}

// Visitor is whoever makes a request.
type Visitor struct {
	// Name is empty where nobody logs in.
	Name   string
	Rights []Right
	// Program marks a token or a report processor's password, which no browser sends by itself.
	Program bool
}

// HasAny reports whether the visitor has one of the rights.
func (v Visitor) HasAny(rights ...Right) bool {
	return slices.ContainsFunc(rights, func(right Right) bool { return slices.Contains(v.Rights, right) })
}

// ErrAnonymous marks a request that has no credentials.
var ErrAnonymous = errors.New("it takes credentials")

// Guard checks credentials against files, which it reads again when they change. A nil one lets everyone do everything.
type Guard struct {
	settings        Settings
	people, senders *passwords
	tokens          *reload.Files[file[grant]]
}

// NewGuard returns nil unless the settings are [Settings.On].
func NewGuard(settings Settings, log *slog.Logger) (g *Guard, err error) {
	switch {
	case len(settings.Admins) > 0 && settings.Htpasswd+settings.ProxyHeader == "":
		return nil, errors.New("--admins goes with --htpasswd or --proxy-header, by which people log in")
	case (settings.ProxyHeader == "") != (len(settings.TrustedProxies) == 0):
		return nil, errors.New("--proxy-header and --trusted-proxies go together: anyone else could send that header")
	case !settings.On():
		return nil, nil
	}
	g = &Guard{settings: settings}
	if g.people, err = followPasswords("--htpasswd", settings.Htpasswd, log); err != nil {
		return nil, err
	}
	if g.senders, err = followPasswords("--reports-htpasswd", settings.ReportsHtpasswd, log); err != nil {
		return nil, err
	}
	if g.tokens, err = follow("--tokens", settings.Tokens, parseGrant, log); err != nil {
		return nil, err
	}
	g.warnOfAdmins(log)
	return g, nil
}

// Mistakes returns what is wrong with the files now.
func (g *Guard) Mistakes() []error {
	if g == nil {
		return nil
	}
	return slices.Concat(g.people.Current().mistakes, g.senders.Current().mistakes, g.tokens.Current().mistakes, g.misspeltAdmins())
}

type ownKey struct{}

// Own marks a request that the server makes of itself, within its process.
func Own(ctx context.Context) context.Context { return context.WithValue(ctx, ownKey{}, true) }

// Identify checks only the credentials that could give one of the wanted rights, so a sender and a person may share a name.
func (g *Guard) Identify(r *http.Request, wanted ...Right) (Visitor, error) {
	if g == nil || r.Context().Value(ownKey{}) != nil {
		return Visitor{Rights: Rights}, nil
	}
	forSenders, forPeople := slices.Contains(wanted, Send), !slices.Equal(wanted, []Right{Send})
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	isBearer := strings.EqualFold(scheme, "Bearer")
	if visitor, known := g.holderOf(strings.TrimSpace(token)); known && isBearer {
		return visitor, nil
	}
	name, password, isBasic := r.BasicAuth()
	if isBasic && forSenders && g.senders.check(r.Context(), name, password) {
		return Visitor{Name: name, Rights: []Right{Send}, Program: true}, nil
	}
	if proxied := g.proxiedName(r); proxied != "" && forPeople { // The proxy may pass on credentials of its own.
		return g.person(proxied), nil
	}
	switch {
	case isBasic && forPeople && g.people.check(r.Context(), name, password):
		return g.person(name), nil
	case isBasic && forPeople && g.settings.Htpasswd != "" && len(g.people.Current().entries) == 0:
		return Visitor{}, errors.New("nobody can log in, because the server's --htpasswd is missing, unreadable or empty, or has only bad lines")
	case isBasic && forPeople:
		return Visitor{}, errors.New("the name or the password is wrong")
	case isBasic:
		return Visitor{}, errors.New("the name or the password is not one in the server's --reports-htpasswd")
	case isBearer:
		return Visitor{}, errors.New("the token is not one in the server's --tokens")
	}
	return Visitor{}, ErrAnonymous
}

func (g *Guard) proxiedName(r *http.Request) string {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	trusted := err == nil && slices.ContainsFunc(g.settings.TrustedProxies, func(n Network) bool { return n.Contains(peer.Addr().Unmap()) })
	// Two values mean that the proxy kept one from the client, so neither can be trusted.
	if names := r.Header.Values(g.settings.ProxyHeader); trusted && len(names) == 1 {
		return names[0]
	}
	return ""
}

func holder(name string, right Right) Visitor {
	if right == Admin {
		return Visitor{Name: name, Rights: []Right{Read, Admin}}
	}
	return Visitor{Name: name, Rights: []Right{right}}
}
