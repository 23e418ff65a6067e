package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// selfSigned returns a certificate for loopback, and its key.
func selfSigned(t *testing.T, name string) (certificate, key []byte) {
	private := succeeded(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: succeeded(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))(t)}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: succeeded(x509.MarshalPKCS8PrivateKey(private))(t)})
}

func TestBothListenersSpeakTLSAndTakeARenewedCertificate(t *testing.T) {
	t.Parallel()
	dana := found(t)
	put := func(name string, content []byte) string {
		path := filepath.Join(dana.home, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificate, key := selfSigned(t, "first")
	serve := []string{"charter", "serve", "--host", dana.dir, "--tls-cert", put("cert.pem", certificate), "--tls-key", put("key.pem", nil)}
	contains(t, dana.exits(1, append(serve, "--listen", "127.0.0.1:0")...), "key.pem can't be used")
	dana.exits(2, serve[:6]...)
	put("key.pem", key)
	s := dana.serve(append(serve, "--hooks-listen", "127.0.0.1:0")...)
	contains(t, dana.exits(1, "charter", "login", s.url), "certificate")

	dana.env = append(dana.env, "SSL_CERT_FILE="+put("trusted.pem", certificate))
	dana.must("charter", "login", s.url)
	dana.replace(bookkeeperControls, "create: approval", "create: blocked")
	contains(t, dana.deploy("Block bills"), "Live:")
	contains(t, dana.must("charter", "open"), "https://127.0.0.1:")
	hooks := regexp.MustCompile(`for hooks","url":"(https://[^"]+)"`).FindStringSubmatch(s.output())[1]
	contains(t, dana.exits(1, "charter", "login", hooks), "answered 404")

	// Half a renewal changes nothing.
	certificate, key = selfSigned(t, "second")
	put("cert.pem", certificate)
	eventually(t, "the odd pair is noticed", func() bool {
		dana.must("charter", "status")
		return strings.Contains(s.output(), "earlier certificate is still served")
	})
	put("key.pem", key)
	put("trusted.pem", certificate)
	eventually(t, "the new certificate is served", func() bool {
		_, _, code := dana.try("charter", "status")
		return code == 0
	})
	dana.must("git", "pull")
}

func TestLinksGoToThePublicAddress(t *testing.T) {
	t.Parallel()
	dana, pages := found(t), newPager(t)
	for _, bad := range []string{"charter.example", "https://charter.example/path", "https://me:secret@charter.example", "https://charter.example>"} {
		contains(t, dana.exits(2, "charter", "serve", "--host", ".", "--listen", "127.0.0.1:0", "--url", bad), "--url must be like")
	}
	dana.env = append(dana.env, "DANA_SLACK="+pages.URL+"/slack")
	dana.replace("charter.yaml", "    role: owner\n", fmt.Sprintf("    role: owner\n    slack: env:DANA_SLACK\n    webhook: {url: %s/hook}\n", pages.URL))
	dana.commit("Tell dana")
	dana.host("--url", "https://charter.example/")
	codeIn(t, "https://charter.example", dana.must("charter", "open"))
	dana.takeBill(100)
	pages.await(t, "/hook", `"url":"https://charter.example/inbox"`)
	pages.await(t, "/slack", `{"type":"mrkdwn","text":"\u003chttps://charter.example/inbox|`)
}
