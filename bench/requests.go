package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const clients = 32

// direct goes by no proxy, and asks for no compression, which would cost time on loopback.
var direct = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients, DisableCompression: true}}

// request posts the body, or gets if that is nil. An answer that is no success is an error.
func request(ctx context.Context, url string, body []byte) ([]byte, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	asked, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	asked.Header.Set("Content-Type", "application/json")
	response, err := direct.Do(asked)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s answered %s: %.2000s", url, response.Status, answer)
	}
	return answer, err
}

func getJSON[Answer any](ctx context.Context, url string) (answer Answer, err error) {
	body, err := request(ctx, url, nil)
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	return answer, err
}

// share has so many workers do something for each item, taking them in order.
func share[Item any](ctx context.Context, workers int, items []Item, do func(context.Context, Item) error) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for i := taken.Add(1) - 1; i < int64(len(items)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				if err := do(ctx, items[i]); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}
