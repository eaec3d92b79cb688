package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"

	"golang.org/x/net/http/httpproxy"
)

// newTransport returns the way to the upstreams. It must work on any network on which the client would have.
func newTransport(warn func(error)) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Otherwise Go would ask for gzip on the client's behalf, and unpack the answer.
	transport.DisableCompression = true
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return largeWrites{conn}, nil
	}
	transport.Proxy = networkProxy()
	transport.TLSClientConfig = &tls.Config{RootCAs: trustedRoots(warn)}
	return transport
}

// largeWrites is a connection that takes a body in few system calls, where Go would make one for each 32 KB.
// That helps with an upstream that has no TLS, such as a local gateway.
type largeWrites struct{ net.Conn }

type writeBuffer [256 << 10]byte

var writeBuffers = sync.Pool{New: func() any { return new(writeBuffer) }}

func (c largeWrites) ReadFrom(r io.Reader) (int64, error) {
	buffer := writeBuffers.Get().(*writeBuffer)
	defer writeBuffers.Put(buffer)
	// Hiding the connection's own ReadFrom makes the copy use this buffer.
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, r, buffer[:])
}

// networkProxy is [http.ProxyFromEnvironment], which knows nothing of ALL_PROXY, with that as the fallback.
func networkProxy() func(*http.Request) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	fallback := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy = cmp.Or(config.HTTPProxy, fallback)
	config.HTTPSProxy = cmp.Or(config.HTTPSProxy, fallback)
	proxyFor := config.ProxyFunc()
	return func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
}

// certificateVariables name files of authorities that Codex, Node, OpenSSL and Python trust.
var certificateVariables = []string{"CODEX_CA_CERTIFICATE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"}

// trustedRoots returns the system's authorities and those that the user has added, or nil if there are none to add.
func trustedRoots(warn func(error)) *x509.CertPool {
	var added []*x509.Certificate
	for _, variable := range certificateVariables {
		if path := os.Getenv(variable); path != "" {
			certificates, err := readCertificates(path)
			if err != nil {
				warn(fmt.Errorf("read the certificates that %s names: %w", variable, err))
			}
			added = append(added, certificates...)
		}
	}
	if len(added) == 0 {
		return nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, certificate := range added {
		roots.AddCert(certificate)
	}
	return roots
}

// readCertificates also reads OpenSSL's TRUSTED CERTIFICATE blocks, as Codex does and AppendCertsFromPEM does not.
func readCertificates(path string) ([]*x509.Certificate, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		// In such a block, more data follows the certificate.
		var first asn1.RawValue
		_, _ = asn1.Unmarshal(block.Bytes, &first)
		if certificate, err := x509.ParseCertificate(first.FullBytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	if len(certificates) == 0 {
		return nil, errors.New("the file holds no PEM certificate")
	}
	return certificates, nil
}
