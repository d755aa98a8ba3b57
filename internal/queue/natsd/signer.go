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

// handshakeLimit bounds the handshakes' signatures. If a whole fleet's shared the cores, all would outlast
// their time, and none would get in. So some go ahead, and the others are turned away at once.
type handshakeLimit struct{ waiting, signing chan struct{} }

func newHandshakeLimit() handshakeLimit {
	cores := max(1, runtime.GOMAXPROCS(0)-1) // One is left for those who are in.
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
