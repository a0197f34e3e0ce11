package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// bundleKey holds every trusted CA. The first one signs, with the key under caKeyKey.
	bundleKey = "ca.crt"
	caKeyKey  = "ca.key"
)

// material is a Secret's data, parsed. What is missing or broken is nil.
type material struct {
	data     map[string][]byte
	bundle   []*x509.Certificate
	ca, leaf *tls.Certificate
}

// parse reads a Secret's data. If that has lost its CA, the bundle inherits the CAs that
// were trusted so far: running replicas still serve leaves of theirs.
func parse(data map[string][]byte, trustedSoFar ...[]byte) material {
	m := material{data: data, ca: parsePair(data[bundleKey], data[caKeyKey]), leaf: parsePair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])}
	sources := [][]byte{data[bundleKey]}
	if m.ca == nil {
		sources = append(sources, trustedSoFar...)
	}
	for _, source := range sources {
		for block, rest := pem.Decode(source); block != nil; block, rest = pem.Decode(rest) {
			if cert, err := x509.ParseCertificate(block.Bytes); err == nil && !slices.ContainsFunc(m.bundle, cert.Equal) {
				m.bundle = append(m.bundle, cert)
			}
		}
	}
	return m
}

func parsePair(cert, key []byte) *tls.Certificate {
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil
	}
	return &pair
}

// apply returns the material with the plan carried out.
func (m material) apply(p plan, names []string, now time.Time) (material, error) {
	data := map[string][]byte{}
	maps.Copy(data, m.data)
	if p.dropFormerCAs {
		data[bundleKey] = encode(m.bundle[:1])
	}
	if p.newCA {
		cert, key, err := issue(&x509.Certificate{
			Subject: pkix.Name{CommonName: "forgefleet webhook CA"}, KeyUsage: x509.KeyUsageCertSign,
			IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
		}, nil, now, caLifetime)
		if err != nil {
			return material{}, fmt.Errorf("minting the webhook's CA: %w", err)
		}
		data[bundleKey], data[caKeyKey] = append(cert, encode(m.bundle)...), key
	}
	if p.newLeaf {
		// The former names stay, since the configuration may be absent or half rolled out.
		if m.leaf != nil {
			names = slices.Concat(names, namesIn(m.leaf.Leaf))
		}
		var err error
		if data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], err = issue(leafFor(names), parse(data).ca, now, leafLifetime); err != nil {
			return material{}, fmt.Errorf("issuing the webhook's certificate for %q: %w; check the configuration's clientConfig", names, err)
		}
	}
	return parse(data), nil
}

func leafFor(names []string) *x509.Certificate {
	leaf := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "forgefleet webhook"},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if ip := net.ParseIP(name); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, name)
		}
	}
	return leaf
}

func namesIn(leaf *x509.Certificate) []string {
	names := slices.Clone(leaf.DNSNames)
	for _, ip := range leaf.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}

// issue makes a key and its certificate, which is self-signed if ca is nil.
func issue(template *x509.Certificate, ca *tls.Certificate, now time.Time, lifetime time.Duration) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = now.Add(-skew), now.Add(lifetime)
	certDER, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), nil
}

func encode(certs []*x509.Certificate) (bundle []byte) {
	for _, cert := range certs {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return bundle
}
