package web_test

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

func TestAViewerSeesItsOwnChangeWhateverOthersAsk(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, halfHourly(1, 0)...)
	list := s.URL + "/api/v1/nodes?health=any"
	ctx, stop := context.WithCancel(t.Context())
	var others sync.WaitGroup
	defer others.Wait()
	defer stop()
	others.Go(func() {
		for ctx.Err() == nil {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, list, nil)
			if answer, err := http.DefaultClient.Do(request); err == nil {
				_ = answer.Body.Close()
			}
		}
	})
	for i, want := range []string{"retired", "ok", "retired", "ok", "retired", "ok"} {
		if err := s.Retire(ctx, "node0", want == "retired"); err != nil {
			t.Fatal(err)
		}
		if got := testenv.GetJSON[struct{ Nodes []struct{ Health string } }](t, list).Nodes[0].Health; got != want {
			t.Errorf("change %d: the node is %s, want %s", i+1, got, want)
		}
	}
}
