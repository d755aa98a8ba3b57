package natsd

import (
	"crypto"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

type slowKey struct {
	crypto.Signer
	begun  atomic.Int64
	finish chan struct{}
}

func (k *slowKey) Sign(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) {
	k.begun.Add(1)
	<-k.finish
	return nil, nil
}

func TestHandshakesTakeTurnsAndThoseTooManyAreTurnedAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key := &slowKey{finish: make(chan struct{})}
		signer := limitedSigner{key, newHandshakeLimit()}
		for range cap(signer.waiting) {
			go func() { _, _ = signer.Sign(nil, nil, nil) }()
		}
		synctest.Wait()
		if _, err := signer.Sign(nil, nil, nil); !errors.Is(err, errTooManyHandshakes) || key.begun.Load() != int64(cap(signer.signing)) {
			t.Errorf("got %v, with %d signing at once", err, key.begun.Load())
		}
		close(key.finish)
		synctest.Wait()
		if _, err := signer.Sign(nil, nil, nil); err != nil || key.begun.Load() != int64(cap(signer.waiting))+1 {
			t.Errorf("afterwards: %v, with %d signed", err, key.begun.Load())
		}
	})
}
