package web

import (
	"io"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

const (
	// A body may pause for longestPause, and must keep up slowestRate bytes a second after as long a start.
	longestPause = 10 * time.Second
	slowestRate  = 32 << 10
	// answerTimeout is how long a client may take over an answer, from its first byte.
	answerTimeout = 2 * time.Minute
)

// keepPace ends the requests of slow clients. The server's own timeouts would also end those that wait for it.
// Setting a deadline fails only where there is no connection.
func keepPace(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		connection := http.NewResponseController(c.Response())
		if request := c.Request(); request.ContentLength != 0 {
			_ = connection.SetReadDeadline(time.Now().Add(longestPause)) // For a body that nothing reads.
			request.Body = &pacedBody{ReadCloser: request.Body, connection: connection}
		}
		c.Response().Before(func() { _ = connection.SetWriteDeadline(time.Now().Add(answerTimeout)) })
		return next(c)
	}
}

type pacedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	// behind is how much longer the client has taken than its bytes allow, not counting the server's own time.
	behind time.Duration
	ended  bool
}

func (b *pacedBody) Read(p []byte) (int, error) {
	began := time.Now()
	if !b.ended {
		_ = b.connection.SetReadDeadline(began.Add(longestPause - max(0, b.behind)))
	}
	n, err := b.ReadCloser.Read(p)
	b.behind += time.Since(began) - time.Duration(n)*time.Second/slowestRate
	if b.ended = err == io.EOF; b.ended {
		_ = b.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}
