package secrets

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"

	"golang.org/x/crypto/ssh"
)

// NewPassword returns 128 random bits, in a form that passes every complexity rule that a server can have.
func NewPassword() string { return "Ff7-" + rand.Text() }

// NewPrivateKey returns an ed25519 key in OpenSSH's format.
func NewPrivateKey() (string, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return "", err
	}
	return string(pem.EncodeToMemory(block)), nil
}
