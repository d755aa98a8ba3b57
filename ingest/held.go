package ingest

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/semaphore"
)

const blockSize = 64 << 10

// heldBytes is a buffer that refuses to grow past a budget, since waiting with a part of it could deadlock.
type heldBytes struct {
	budget  *semaphore.Weighted
	content []byte
}

func (h *heldBytes) Write(p []byte) (int, error) {
	if !h.budget.TryAcquire(int64(len(p))) {
		return 0, errBusy
	}
	h.content = append(h.content, p...)
	return len(p), nil
}

func (h *heldBytes) release() { h.budget.Release(int64(len(h.content))) }

// heldText holds its first block as it is, which is all of most reports, and the rest compressed.
type heldText struct {
	heldBytes
	plain int64
}

// ReadFrom is what [io.Copy] calls.
func (h *heldText) ReadFrom(text io.Reader) (size int64, err error) {
	first, err := io.ReadAll(io.LimitReader(text, blockSize))
	if err == nil {
		_, err = h.Write(first)
	}
	if h.plain = int64(len(first)); err != nil || h.plain < blockSize {
		return h.plain, err
	}
	compressor := s2.NewWriter(&h.heldBytes, s2.WriterConcurrency(1), s2.WriterBlockSize(blockSize))
	size, err = io.Copy(struct{ io.Writer }{compressor}, text) // Its ReadFrom would take a cut body for a whole one.
	if err == nil {
		err = compressor.Close()
	}
	return h.plain + size, err
}

func (h *heldText) unpack(size int64) ([]byte, error) {
	if size == h.plain {
		return h.content[:size], nil
	}
	text := make([]byte, size)
	copy(text, h.content[:h.plain])
	_, err := io.ReadFull(s2.NewReader(bytes.NewReader(h.content[h.plain:]), s2.ReaderMaxBlockSize(blockSize)), text[h.plain:])
	return text, err
}
