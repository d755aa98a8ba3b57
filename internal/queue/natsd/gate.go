package natsd

import (
	"crypto"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"log/slog"
	"slices"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// Gate lets in those who have a certificate of the Puppet CA, to send their own runs and read nothing.
type Gate struct {
	identity *puppetssl.Follower
	// relays are the certnames that may send any node's runs.
	relays   []string
	ownToken string

	mu sync.Mutex
	// senders is the shippers' account. If they shared the queue's, one could have its
	// acknowledgement written to any subject there, such as that of the alerts' state.
	senders *server.Account
	// admitted has the certificates of each connection.
	admitted map[uint64][]puppetssl.Serial
}

// NewGate returns a gate for one server.
func NewGate(identity *puppetssl.Follower, relays []string) *Gate {
	return &Gate{identity: identity, relays: relays, ownToken: rand.Text()}
}

// configure sets up TLS and authentication. No sender is let in until [Gate.open].
func (g *Gate) configure(options *server.Options) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.senders, g.admitted = nil, map[uint64][]puppetssl.Serial{}
	options.CustomClientAuthentication = g
	options.TLSVerify, options.TLSTimeout, options.AuthTimeout = true, handshakeSeconds, 2*handshakeSeconds
	handshakes := newHandshakeLimit()
	options.TLSConfig = &tls.Config{
		ClientAuth: tls.RequireAndVerifyClientCert,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			if len(handshakes.waiting) == cap(handshakes.waiting) { // Before the key exchange, which costs something too.
				return nil, errTooManyHandshakes
			}
			config := g.identity.Current().ServerConfig()
			own := &config.Certificates[0]
			own.PrivateKey = limitedSigner{own.PrivateKey.(crypto.Signer), handshakes}
			return config, nil
		},
	}
	options.MaxSubs = 100
}

// open must follow the server's start: JetStream uses the global account only if there is no other by then.
func (g *Gate) open(started *server.Server) error {
	senders, err := started.RegisterAccount("senders")
	if err != nil {
		return err
	}
	if err := started.GlobalAccount().AddServiceExport(queue.Subjects, nil); err != nil {
		return err
	}
	if err := senders.AddServiceImport(started.GlobalAccount(), queue.Subjects, queue.Subjects); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.senders = senders
	return nil
}

// Check is called by the server for each new client.
func (g *Gate) Check(client server.ClientAuthentication) bool {
	state := client.GetTLSConnectionState()
	if state == nil || len(state.VerifiedChains) == 0 {
		return subtle.ConstantTimeCompare([]byte(client.GetOpts().Token), []byte(g.ownToken)) == 1
	}
	leaf := state.VerifiedChains[0][0]
	certname := leaf.Subject.CommonName
	subjects := []string{queue.NodeSubject(certname)}
	if slices.Contains(g.relays, certname) {
		subjects = append(subjects, queue.RelaySubject, queue.RetentionSubject)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.senders == nil || run.ValidateCertname(certname) != nil {
		return false
	}
	g.admitted[client.GetID()] = puppetssl.Serials(state.VerifiedChains)
	client.RegisterUser(&server.User{
		Username: certname, Account: g.senders, ConnectionDeadline: leaf.NotAfter,
		Permissions: &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: subjects},
			Subscribe: &server.SubjectPermission{Allow: []string{queue.NodeInbox(certname) + ".>"}},
		},
	})
	return true
}

// expelRevoked ends the connections that would otherwise outlive a revocation.
func (g *Gate) expelRevoked(running *server.Server, log *slog.Logger) {
	identity := g.identity.Current()
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, serials := range g.admitted {
		if running.GetClient(id) == nil {
			delete(g.admitted, id)
		} else if identity.Revokes(serials) && running.DisconnectClientByID(id) == nil {
			log.Warn("closed the connection of a shipper whose certificate has been revoked")
		}
	}
}
