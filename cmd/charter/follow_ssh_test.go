//go:build servers

package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"net"
	"os/exec"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func newSSHKey(t *testing.T) (signer ssh.Signer, file []byte) {
	_, private, _ := ed25519.GenerateKey(nil)
	signer, errSigner := ssh.NewSignerFromKey(private)
	block, err := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(err, errSigner); err != nil {
		t.Fatal(err)
	}
	return signer, pem.EncodeToMemory(block)
}

// uploadOverSSH answers each command with git's side of a fetch of dir.
func uploadOverSSH(conn net.Conn, config *ssh.ServerConfig, dir string) {
	_, sessions, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for session := range sessions {
		channel, requests, err := session.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			if _ = request.Reply(request.Type == "exec", nil); request.Type == "exec" {
				upload := exec.Command("git", "upload-pack", dir)
				upload.Stdin, upload.Stdout = channel, channel
				_ = upload.Run() // the client judges what it was sent
				_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
				channel.Close()
			}
		}
	}
}

func TestFollowingOverSSHChecksTheHostsKey(t *testing.T) {
	t.Parallel()
	dana := found(t)
	bare := dana.pushToBare()
	host, _ := newSSHKey(t)
	deployKey, deployFile := newSSHKey(t)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), deployKey.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go acceptEach(listener, func(conn net.Conn) { uploadOverSSH(conn, config, bare) })
	expectHost := func(key ssh.Signer) string {
		return dana.keep("known_hosts", []byte(knownhosts.Line([]string{listener.Addr().String()}, key.PublicKey())+"\n"))
	}

	dana.follow("ssh://git@"+listener.Addr().String()+"/company.git", "--ssh-key", dana.keep("deploy", deployFile), "--ssh-known-hosts", expectHost(host), "--poll", "300ms")
	dana.replace(bookkeeperControls, "create: approval", "create: always")
	dana.deploy("Let bills through")
	dana.awaitTip(dana.head(), "synced")

	expectHost(deployKey)
	contains(t, dana.exits(exitFailed, "charter", "sync"), "State: unreachable", "Host key verification failed")
}
