package natsd

import (
	"crypto"
	"errors"
	"io"
	"runtime"
)

// waitingPerCore is about a second of signatures with Puppet's default key, RSA of 4096 bits.
const waitingPerCore = 64

var errTooManyHandshakes = errors.New("too many shippers are connecting at once; this one will try again")

// handshakeLimit bounds the TLS signatures in progress. If a whole fleet connected at once and shared
// the cores, every handshake would time out. So a few go ahead, some wait, and the rest are refused at once.
type handshakeLimit struct{ waiting, signing chan struct{} }

func newHandshakeLimit() handshakeLimit {
	cores := max(1, runtime.GOMAXPROCS(0)-1) // Leave a core for the shippers that are connected.
	return handshakeLimit{waiting: make(chan struct{}, cores*waitingPerCore), signing: make(chan struct{}, cores)}
}

type limitedSigner struct {
	crypto.Signer
	handshakeLimit
}

func (s limitedSigner) Sign(random io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	select {
	case s.waiting <- struct{}{}:
		defer func() { <-s.waiting }()
	default:
		return nil, errTooManyHandshakes
	}
	s.signing <- struct{}{}
	defer func() { <-s.signing }()
	return s.Signer.Sign(random, digest, options)
}
