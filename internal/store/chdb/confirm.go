package chdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Unlike stock ClickHouse, chDB's build only counts a write that fails, as on a full disk, and
// commits the part with files cut short. So the count is read after every statement, and now and
// then for the merges. If it is not 0 the engine is killed: its next start checks the sizes of all
// files, detaches a broken part, and goes back to those that a broken merge was made of.

// mergeCheckInterval is well within the time for which config.xml keeps a merge's sources.
const mergeCheckInterval = 5 * time.Second

var errFailedWrite = errors.New("a write to its disk failed, perhaps for want of space")

// direct goes by no proxy.
var direct = http.Client{Transport: &http.Transport{IdleConnTimeout: time.Minute}}

// checkWrites returns nil if all that c has written is whole.
func (e *Engine) checkWrites(ctx context.Context, c *child) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	const query = "SELECT count() FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.WriterURL(""), strings.NewReader(query))
	if err != nil {
		return err
	}
	response, err := direct.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case c.hasExited(): // The answer may be its successor's.
		return c.failure()
	case string(answer) == "0\n":
		return nil
	case string(answer) == "1\n":
		c.failedWrite.Store(true)
		_ = c.cmd.Process.Kill()
		return errFailedWrite
	}
	return errors.New(string(answer))
}

// Confirmed wraps a pool of this engine, so that a write succeeds only if it has reached the disk whole.
func (e *Engine) Confirmed(db clickhouse.Conn) clickhouse.Conn { return confirmedConn{db, e} }

// confirm checks a write's result against the process that was running when the write began.
func (e *Engine) confirm(ctx context.Context, writer *child, err error) error {
	if err == nil {
		err = e.checkWrites(ctx, writer)
	} else if !writer.failedWrite.Load() {
		return err
	}
	if writer.failedWrite.Load() { // If another check has killed it, err tells only of a lost connection.
		err = errFailedWrite
	}
	if err != nil {
		return fmt.Errorf("the embedded ClickHouse does not confirm it: %w", err)
	}
	return nil
}

type confirmedConn struct {
	clickhouse.Conn
	engine *Engine
}

func (c confirmedConn) Exec(ctx context.Context, statement string, args ...any) error {
	writer := c.engine.current.Load()
	return c.engine.confirm(ctx, writer, c.Conn.Exec(ctx, statement, args...))
}

func (c confirmedConn) InsertFormat(ctx context.Context, format, statement string, rows io.Reader) error {
	writer := c.engine.current.Load()
	return c.engine.confirm(ctx, writer, c.Conn.InsertFormat(ctx, format, statement, rows))
}

func (c confirmedConn) PrepareBatch(ctx context.Context, statement string, options ...driver.PrepareBatchOption) (driver.Batch, error) {
	writer := c.engine.current.Load()
	batch, err := c.Conn.PrepareBatch(ctx, statement, options...)
	if err != nil {
		return nil, err
	}
	return confirmedBatch{batch, func(err error) error { return c.engine.confirm(ctx, writer, err) }}, nil
}

type confirmedBatch struct {
	driver.Batch
	confirm func(error) error
}

func (b confirmedBatch) Send() error { return b.confirm(b.Batch.Send()) }
