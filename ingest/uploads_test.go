package ingest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/sync/semaphore"
)

func TestUploadsPastTheirBudgetAreRefusedAndGiveItBack(t *testing.T) {
	u := newUploads()
	u.held = semaphore.NewWeighted(1 << 20)
	ignore := func([]byte) error { return nil }
	if err := u.inTurn(t.Context(), io.LimitReader(rand.Reader, 2<<20), ignore); !errors.Is(err, errBusy) || unreadable(err).Code != http.StatusServiceUnavailable {
		t.Errorf("got %v", err)
	}
	if err := u.inTurn(t.Context(), io.LimitReader(rand.Reader, 900<<10), ignore); err != nil {
		t.Errorf("after a refusal: %v", err)
	}
}

func TestLargeReportsTakeTurnsAndSmallOnesPassThem(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	synctest.Test(t, func(t *testing.T) {
		u, large := newUploads(), bytes.Repeat([]byte("a"), 6<<20)
		reading, finish := make(chan int, 4), make(chan struct{})
		upload := func(body io.Reader) {
			go func() {
				_ = u.inTurn(t.Context(), body, func(text []byte) error {
					reading <- len(text)
					<-finish
					return nil
				})
			}()
			synctest.Wait()
		}
		for range 3 {
			upload(bytes.NewReader(large))
		}
		upload(strings.NewReader("small"))
		if len(reading) != 3 || <-reading+<-reading+<-reading != 2*len(large)+len("small") {
			t.Error("want two large reports and the small one to be read")
		}
		close(finish)
		synctest.Wait()
		if len(reading) != 1 {
			t.Error("the third large one never had its turn")
		}
	})
}
