package ingest_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestLimits(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	t.Run("a bad body is refused with its cause", func(t *testing.T) { checkRefusals(t, s) })
	t.Run("slow clients are cut off, and hold up nobody", func(t *testing.T) { checkSlowClients(t, s) })
}

func checkRefusals(t *testing.T, s *testenv.Runtrail) {
	refused := func(body []byte, status, cause string) {
		t.Helper()
		if got := post(t, s.URL+"/reports", body); !strings.HasPrefix(got, status) || !strings.Contains(got, cause) {
			t.Errorf("got %s, want %s with %q", got, status, cause)
		}
	}
	report := samples.Text(t, "reports/changed.yaml")
	refused(nil, "400", "empty")
	refused([]byte("a: b"), "400", "not a Puppet report")
	refused(report[:3000], "400", "cut off")
	refused(fmt.Append(report, "deep: ", strings.Repeat("[", 300)), "413", "200 levels")

	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(make([]byte, 64<<20+1))
	must(t, zipper.Close())
	refused(zipped.Bytes(), "413", "64 MiB")
	refused(zipped.Bytes()[:1000], "400", "cut off")

	noise := make([]byte, 9<<20)
	_, _ = rand.Read(noise)
	refused(fmt.Append(report, "job_id: ", base64.StdEncoding.EncodeToString(noise)), "413", "max_payload is 8388608")

	halfClosed := begin(t, s, "Content-Length: 100\r\n\r\na: b")
	must(t, halfClosed.(*net.TCPConn).CloseWrite())
	if status := answerTo(t, halfClosed); status != http.StatusBadRequest {
		t.Errorf("a body that ends early got %d", status)
	}

	// It need not be sent to be refused.
	if status := answerTo(t, begin(t, s, "Content-Length: 67108865\r\n\r\n")); status != http.StatusRequestEntityTooLarge {
		t.Errorf("got %d", status)
	}
}

// begin sends the start of a request.
func begin(t *testing.T, s *testenv.Runtrail, rest string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	_, err = io.WriteString(conn, "POST /reports HTTP/1.1\r\nHost: localhost\r\n"+rest)
	must(t, err)
	return conn
}

func answerTo(t *testing.T, conn net.Conn) (status int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	_ = conn.Close()
	defer response.Body.Close()
	return response.StatusCode
}

func checkSlowClients(t *testing.T, s *testenv.Runtrail) {
	const large = "Content-Length: 60000000\r\n\r\n"
	headless, trickling := begin(t, s, ""), begin(t, s, large)
	var stalled []net.Conn
	for range 50 {
		stalled = append(stalled, begin(t, s, large+strings.Repeat("a", 100_000)))
	}
	var trickle sync.WaitGroup
	defer trickle.Wait()
	trickle.Go(func() {
		for range time.Tick(time.Second) {
			if _, err := trickling.Write([]byte("a")); err != nil {
				return
			}
		}
	})

	if got := post(t, s.URL+"/reports", samples.Text(t, "reports/changed.yaml")); !strings.HasPrefix(got, "202") {
		t.Error(got)
	}
	for _, conn := range append(stalled, trickling) {
		if status := answerTo(t, conn); status != http.StatusRequestTimeout {
			t.Errorf("got %d", status)
		}
	}
	if _, err := io.ReadAll(headless); err != nil {
		t.Errorf("a request that never ends its head: %v", err)
	}
}
