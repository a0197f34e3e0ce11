package certificate

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"time"
)

const (
	day          = 24 * time.Hour
	caLifetime   = 3650 * day
	leafLifetime = 365 * day
	// skew is how far certificates are backdated, for clocks behind the issuer's.
	skew = time.Hour
	// settleTime is how long every API server is given to notice a new caBundle.
	settleTime = time.Minute
	// overlap is how long a former CA outlives its leaf, for replicas that cannot read the Secret.
	overlap = 7 * day
)

// A plan is what must change in the Secret. The zero plan writes nothing.
type plan struct{ newCA, newLeaf, dropFormerCAs bool }

// decide plans the next step. A CA is replaced in three: the new one joins the bundle,
// it signs a leaf once that bundle has settled in the configuration, and the former one leaves.
func decide(m material, names []string, settled bool, now time.Time) plan {
	works := m.trusts(m.leaf, names, now)
	switch {
	case !m.canSign(now):
		return plan{newCA: true, newLeaf: !works}
	case !works:
		return plan{newLeaf: true}
	case due(m.ca.Leaf, now):
		return plan{newCA: true}
	case m.leaf.Leaf.CheckSignatureFrom(m.ca.Leaf) != nil:
		return plan{newLeaf: settled}
	case due(m.leaf.Leaf, now):
		return plan{newLeaf: true}
	default:
		return plan{dropFormerCAs: len(m.bundle) > 1 && now.Sub(m.leaf.Leaf.NotBefore) > skew+overlap}
	}
}

// due reports whether less than a third of the certificate's life is left.
func due(cert *x509.Certificate, now time.Time) bool {
	return cert.NotAfter.Sub(now) < cert.NotAfter.Sub(cert.NotBefore)/3
}

// choose returns the leaf to serve. A repair may have had to store a leaf of a CA that
// the API servers do not know yet; a replica that has a working one waits that out.
func choose(m material, serving *tls.Certificate, names []string, settled bool, now time.Time) *tls.Certificate {
	if !settled && m.trusts(serving, names, now) && !bytes.Equal(serving.Leaf.AuthorityKeyId, m.leaf.Leaf.AuthorityKeyId) {
		return serving
	}
	return m.leaf
}

func (m material) canSign(now time.Time) bool {
	return m.ca != nil && m.ca.Leaf.IsCA && m.ca.Leaf.KeyUsage&x509.KeyUsageCertSign != 0 &&
		!now.Before(m.ca.Leaf.NotBefore) && now.Before(m.ca.Leaf.NotAfter)
}

// trusts reports whether an API server with this bundle would accept the leaf under all the names.
func (m material) trusts(leaf *tls.Certificate, names []string, now time.Time) bool {
	if leaf == nil {
		return false
	}
	roots := x509.NewCertPool()
	for _, ca := range m.bundle {
		roots.AddCert(ca)
	}
	_, err := leaf.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now})
	return err == nil && !slices.ContainsFunc(names, func(name string) bool { return leaf.Leaf.VerifyHostname(name) != nil })
}
