package multipath

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
)

// Secret admits direct paths to one connection. It must reach the peer in private.
type Secret [ed25519.SeedSize]byte

// NewSecret returns a secret that can't be guessed.
func NewSecret() (s Secret) {
	_, _ = rand.Read(s[:]) // never fails
	return s
}

// config has both ends derive one key pair from the secret, and accept only a peer that holds it.
func (s Secret) config() (*tls.Config, error) {
	key := ed25519.NewKeyFromSeed(s[:])
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // there is no name or authority to check, only the key
		VerifyConnection: func(state tls.ConnectionState) error {
			if peer := state.PeerCertificates; len(peer) == 0 || !key.Public().(ed25519.PublicKey).Equal(peer[0].PublicKey) {
				return errors.New("not this job's")
			}
			return nil
		},
	}, err
}
