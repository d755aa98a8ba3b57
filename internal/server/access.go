package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/reload"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/web"
)

// This file decides who is let in at each of the two listeners.

// isExposed reports whether other machines could reach an address. One that cannot be read fails later, with its own error.
func isExposed(address string) bool {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	return err == nil && !resolved.IP.IsLoopback()
}

func (s *Server) prepareHTTP() error {
	config, log := s.config, s.config.Log
	guard, err := access.NewGuard(config.Access, log)
	if err != nil {
		return err
	}
	switch exposed := isExposed(config.Listen); {
	case exposed && guard == nil && !config.AllowUnauthenticatedHTTP:
		return fmt.Errorf("--listen %s would let anyone who can reach it read and send runs: set up --htpasswd, --reports-htpasswd, --tokens "+
			"or --proxy-header, or say that this is wanted with --allow-unauthenticated-http", config.Listen)
	case exposed && guard == nil:
		log.Warn("there is no authentication: anyone who can reach this address can read and send runs", "--listen", config.Listen)
	case exposed && config.TLSCert == "":
		log.Warn("without --tls-cert, passwords and runs cross the network in the clear", "--listen", config.Listen)
	}

	s.front = web.Front{Guard: guard, Refusals: s.refusals, Log: log}
	host, _ := os.Hostname()
	for _, address := range append([]string{host, config.Listen, config.Alerts.ExternalURL}, config.Hosts...) {
		if !strings.Contains(address, "://") {
			address = "//" + address
		}
		if parsed, err := url.Parse(address); err == nil && parsed.Hostname() != "" {
			s.front.Hosts = append(s.front.Hosts, parsed.Hostname())
		}
	}
	if config.TLSCert == "" {
		return nil
	}
	certificate, err := reload.Open(log, "the HTTPS certificate and its key", func() (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
		}
		return &pair, nil
	}, config.TLSCert, config.TLSKey)
	if err != nil {
		return err
	}
	leaf := certificate.Current().Leaf
	s.front.Hosts = slices.Concat(s.front.Hosts, leaf.DNSNames, []string{leaf.Subject.CommonName})
	if i := slices.IndexFunc(leaf.DNSNames, func(name string) bool { return strings.Contains(name, ".") && name[0] != '*' }); i >= 0 {
		s.secureName = leaf.DNSNames[i]
	}
	s.secure = &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate.Current(), nil },
	}
	return nil
}

// natsIdentity returns the certificates for the embedded NATS, or nil if it needs no authentication.
func (s *Server) natsIdentity() (*puppetssl.Follower, error) {
	config := s.config
	asked, exposed := config.SSL != puppetssl.Settings{} || len(config.Relays) > 0, isExposed(config.NATSListen)
	switch {
	case asked && config.NATS.URL != "":
		return nil, errors.New("--ssldir, --crl and --relays are for the embedded NATS: your own has its own users and permissions")
	case asked && config.AllowUnauthenticatedNATS:
		return nil, errors.New("--allow-unauthenticated-nats does not go with --ssldir, --crl or --relays")
	case config.NATS.URL != "", !asked && !exposed:
		return nil, nil
	case config.AllowUnauthenticatedNATS:
		config.Log.Warn("there is no authentication: anyone who can reach this address can read and write the queue", "--nats-listen", config.NATSListen)
		return nil, nil
	}
	identity, err := config.SSL.Follow(filepath.Join(config.DataDir, revocationFile), config.Log)
	if err != nil && !asked {
		return nil, fmt.Errorf("--nats-listen %s takes authentication, by Puppet's certificates: %w; "+
			"or let in anyone who can reach it with --allow-unauthenticated-nats", config.NATSListen, err)
	}
	return identity, err
}
