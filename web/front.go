package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"golang.org/x/time/rate"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/internal/server/api"
)

// Front is what stands before every route.
type Front struct {
	Guard *access.Guard
	// Hosts are the names by which the server may be reached, beside localhost and any IP address.
	Hosts    []string
	Refusals *ingest.Refusals
	Log      *slog.Logger
}

const visitorKey = "visitor"

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Referrer-Policy":              "same-origin", // Addresses hold node names and queries.
	"Cache-Control":                "private, no-cache",
}

// routes has only /healthz.
func (f Front) routes() *echo.Echo {
	e := echo.New()
	d := &doorman{f, http.NewCrossOriginProtection(), rate.NewLimiter(rate.Every(time.Second), 20)}
	e.Use(nameRoute, middleware.Recover(), keepPace, d.admit)
	e.GET(api.HealthPath, func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	return e
}

// Starting returns the routes of a server whose store is not ready, and why says what it waits for.
func (f Front) Starting(why func() string) *echo.Echo {
	e := f.plainRoutes(http.StatusServiceUnavailable, why)
	e.GET(api.ReadyPath, func(c echo.Context) error { return c.String(http.StatusServiceUnavailable, "starting\n") })
	return e
}

// plainRoutes refuses without a page, and has that answer for a route that it lacks.
func (f Front) plainRoutes(status int, message func() string) *echo.Echo {
	e := f.routes()
	e.HTTPErrorHandler = func(err error, c echo.Context) {
		if refusal, ok := errors.AsType[*echo.HTTPError](err); ok && refusal.Code != http.StatusNotFound {
			_ = refuse(c, refusal.Code, fmt.Sprint(refusal.Message))
		} else {
			_ = refuse(c, status, message())
		}
	}
	return e
}

// nameRoute tells traces and metrics the route, as net/http's own router would.
func nameRoute(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Request().Pattern = c.Path()
		return next(c)
	}
}

// rightsFor returns those of which a route takes one. A new route is shut to all but readers or, if it writes, administrators.
func rightsFor(method, route string) []access.Right {
	switch route {
	case api.HealthPath, api.ReadyPath:
		return nil
	case api.ReportsPath, api.UploadPath:
		return []access.Right{access.Send}
	case api.ImportPath, api.MissingPath, api.FinishPath:
		return []access.Right{access.Send, access.Admin}
	case api.SQLPath, api.ReplayPath:
		return []access.Right{access.Read}
	case erasePath, setAsideRoute, api.BackupPath: // What could not be read has not been redacted, and a backup has no cap.
		return []access.Right{access.Admin}
	}
	if method == http.MethodGet || method == http.MethodHead {
		return []access.Right{access.Read}
	} else if route == api.DeploysPath { // Reports can tell of a deploy too.
		return []access.Right{access.Send, access.Admin}
	}
	return []access.Right{access.Admin}
}

type doorman struct {
	Front
	origins *http.CrossOriginProtection
	// complaints keeps someone who guesses from filling the log.
	complaints *rate.Limiter
}

func (d *doorman) admit(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		for name, value := range safetyHeaders {
			c.Response().Header().Set(name, value)
		}
		request := c.Request()
		rights := rightsFor(request.Method, c.Path())
		if rights == nil {
			return next(c)
		}
		visitor, status, err := d.examine(request, rights)
		if err == nil {
			c.Set(visitorKey, visitor)
			return next(c)
		}
		// A browser always tries without credentials first. Puppet Server tries once, and logs only the status.
		if (!errors.Is(err, access.ErrAnonymous) || rights[0] == access.Send) && d.complaints.Allow() {
			d.Log.WarnContext(request.Context(), "refused a request", "from", request.RemoteAddr, "route", c.Path(), "error", err)
		}
		if c.Path() == api.ReportsPath || c.Path() == api.UploadPath {
			d.Refusals.Note(request, status, err.Error())
		}
		if status == http.StatusUnauthorized {
			c.Response().Header().Set(echo.HeaderWWWAuthenticate, `Basic realm="Runtrail", charset="UTF-8"`)
		}
		return refuse(c, status, err.Error())
	}
}

func (d *doorman) examine(request *http.Request, rights []access.Right) (visitor access.Visitor, status int, err error) {
	isEmbedded := isFromOtherSite(request) && request.Header.Get("Sec-Fetch-Dest") != "document"
	if isEmbedded || d.origins.Check(request) != nil {
		return visitor, http.StatusForbidden, errors.New("a page of another site made this request")
	}
	visitor, err = d.Guard.Identify(request, rights...)
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: request.Host}).Hostname()), ".")
	switch {
	case !visitor.Program && !d.answersTo(host):
		return visitor, http.StatusMisdirectedRequest, fmt.Errorf("this server does not answer to the name %.100q: add it to --hosts", host)
	case errors.Is(err, access.ErrAnonymous) && rights[0] == access.Send:
		return visitor, http.StatusUnauthorized, fmt.Errorf("%w: a name and password from the server's --reports-htpasswd, or a token that may send", err)
	case errors.Is(err, access.ErrAnonymous):
		return visitor, http.StatusUnauthorized, fmt.Errorf("%w: log in, or give a token (--token, or the header Authorization: Bearer)", err)
	case err != nil:
		return visitor, http.StatusUnauthorized, err
	case !visitor.HasAny(rights...) && rights[0] == access.Admin:
		return visitor, http.StatusForbidden, fmt.Errorf("%s lacks the right %q, which this takes: %s", visitor.Name, access.Admin, d.Guard.WhyNoAdmin(visitor))
	case !visitor.HasAny(rights...):
		return visitor, http.StatusForbidden, fmt.Errorf("%s lacks the right %q, which this takes", visitor.Name, rights[0])
	}
	return visitor, http.StatusOK, nil
}

// answersTo stops a site that has pointed its own name at this server, which a browser would take for the same origin.
func (d *doorman) answersTo(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || host == "localhost" || slices.ContainsFunc(d.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
}

func isFromOtherSite(request *http.Request) bool {
	site := request.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}

// refuse answers without a page, whose frame tells of the fleet.
func refuse(c echo.Context, status int, message string) error {
	if wantsPage(c.Request()) {
		return c.String(status, message+"\n")
	}
	return c.JSON(status, api.Error{Message: message})
}

func wantsPage(request *http.Request) bool {
	return !strings.HasPrefix(request.URL.Path, "/api/") && (request.Method == http.MethodGet || strings.Contains(request.Header.Get("Accept"), "text/html"))
}

func (v *visit) visitor() access.Visitor {
	visitor, _ := v.Get(visitorKey).(access.Visitor)
	return visitor
}
