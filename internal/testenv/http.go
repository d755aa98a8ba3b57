package testenv

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"
)

// Get returns the body at url, whatever the status.
func Get(t testing.TB, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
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
