// Package plugintest gives the tests of the shipped plugins their bindings, and real servers on loopback that end
// with the test. Only tests import it.
package plugintest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The one account on every server.
const (
	User     = "billing@alder.example"
	Password = "planted-7Qx2-hunter"
)

const patience = time.Minute

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freeAddress returns a port of loopback that nothing listens on.
func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func write(t testing.TB, dir, name, content string) string {
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// certify writes a certificate for 127.0.0.1 that is its own authority, and its key.
func certify(t testing.TB, dir string) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "loopback"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	return write(t, dir, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))),
		write(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})))
}

// start runs a server until the test ends or stop is called, and returns once it listens on all the addresses.
func start(t testing.TB, cmd *exec.Cmd, addresses ...string) (stop func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer log.Close()
	if cmd.Stdout, cmd.Stderr = log, log; cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	check(t, cmd.Start())
	running := true
	stop = func() {
		if running {
			running = false
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // with its workers; it may have ended already
			_ = cmd.Wait()
		}
	}
	t.Cleanup(func() {
		if stop(); t.Failed() {
			output, _ := os.ReadFile(log.Name())
			t.Logf("%s said:\n%s", cmd.Path, output[max(len(output)-3000, 0):])
		}
	})
	for deadline := time.Now().Add(patience); len(addresses) > 0; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addresses[0]); err == nil {
			conn.Close()
			addresses = addresses[1:]
		} else if time.Now().After(deadline) {
			t.Fatalf("%s doesn't listen: %v", cmd.Path, err)
		}
	}
	return stop
}
