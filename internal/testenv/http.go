package testenv

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Answer is a whole response.
type Answer struct {
	Status int
	Body   string
	Header http.Header
}

// Do makes a request, with headers such as "Accept: text/html".
func Do(t testing.TB, method, url, body string, headers ...string) Answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for _, header := range headers {
		if name, value, found := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else if found {
			request.Header.Set(name, value)
		}
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return Answer{response.StatusCode, string(answer), response.Header}
}

// Get returns the body at url, whatever the status.
func Get(t testing.TB, url string) string {
	t.Helper()
	return Do(t, http.MethodGet, url, "").Body
}

// GetJSON returns the value at url, and fails the test for one of Runtrail's refusals.
func GetJSON[Body any](t testing.TB, url string) (body Body) {
	t.Helper()
	answer := Get(t, url)
	var refusal struct{ Error string }
	if _ = json.Unmarshal([]byte(answer), &refusal); refusal.Error != "" || json.Unmarshal([]byte(answer), &body) != nil {
		t.Fatalf("%s answered %s", url, answer)
	}
	return body
}
