//go:build servers

package source

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func newKey() (ed25519.PrivateKey, ssh.Signer) {
	_, private, err := ed25519.GenerateKey(nil)
	check(err)
	return private, must(ssh.NewSignerFromKey(private))
}

func listen(t *testing.T, serve func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// serveGit runs git's side of one fetch or push of dir.
func serveGit(conn net.Conn, config *ssh.ServerConfig, dir string) {
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		check(err)
		for request := range requests {
			_ = request.Reply(request.Type == "exec", nil)
			if request.Type != "exec" {
				continue
			}
			service := "upload-pack"
			if strings.Contains(string(request.Payload), receivePack) {
				service = "receive-pack"
			}
			cmd := isolatedGit(dir).command(bg, service, ".")
			input := must(cmd.StdinPipe())
			go func() { _, _ = io.Copy(input, channel); input.Close() }()
			cmd.Stdout = channel
			_ = cmd.Run()
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(cmd.ProcessState.ExitCode())}))
			channel.Close()
		}
	}
}

// sshRemote keeps its files in a folder whose name needs quoting.
func sshRemote(t *testing.T, address string, key ed25519.PrivateKey, known ...ssh.PublicKey) Remote {
	t.Setenv("SSH_AUTH_SOCK", "")
	dir := filepath.Join(t.TempDir(), `Dana's "keys" $x`)
	check(os.Mkdir(dir, 0o700))
	var hosts string
	for _, hostKey := range known {
		hosts += knownhosts.Line([]string{address}, hostKey) + "\n"
	}
	clone{t, dir}.write(files{"key": string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, "")))), "hosts": hosts})
	return Remote{URL: "ssh://git@" + address + "/company.git", Branch: "main", SSHKeyFile: filepath.Join(dir, "key"), KnownHostsFile: filepath.Join(dir, "hosts")}
}

func TestFollowOverSSH(t *testing.T) {
	origin, mirror := newRepo(t), newRepo(t)
	tip := commitTo(origin, "", files{"a": "1"})
	check(origin.SetBranch("main", "", tip))
	key, client := newKey()
	strangersKey, stranger := newKey()
	_, server := newKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if ssh.FingerprintSHA256(offered) != ssh.FingerprintSHA256(client.PublicKey()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(server)
	address := listen(t, func(conn net.Conn) { serveGit(conn, config, origin.dir) })

	wantError(t, mirror.Fetch(bg, sshRemote(t, address, key)), "Host key verification failed")
	wantError(t, mirror.Fetch(bg, sshRemote(t, address, key, stranger.PublicKey())), "Host key verification failed")
	wantError(t, mirror.Fetch(bg, sshRemote(t, address, strangersKey, server.PublicKey())), "Permission denied")
	equal(t, "main", must(mirror.Branch("main")), "")

	remote := sshRemote(t, address, key, server.PublicKey())
	check(mirror.Fetch(bg, remote))
	equal(t, "main", must(mirror.Branch("main")), tip)
	ours := commitTo(mirror, tip, files{"b": ""})
	check(mirror.PushCommit(bg, remote, ours, "main"))
	equal(t, "their main", must(origin.Branch("main")), ours)
}

func TestAStuckSSHServer(t *testing.T) {
	ctx, giveUp := context.WithCancel(bg)
	disconnected := make(chan struct{})
	address := listen(t, func(conn net.Conn) {
		giveUp()
		_, _ = io.Copy(io.Discard, conn) // until ssh itself has ended
		close(disconnected)
	})
	key, _ := newKey()
	err := newRepo(t).Fetch(ctx, sshRemote(t, address, key))
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	<-disconnected
}
