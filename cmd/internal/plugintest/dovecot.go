package plugintest

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// Dovecot is an IMAP server. It takes the password as an OAuth token too.
type Dovecot struct {
	Address, TLSAddress string // the first offers STARTTLS
	CAFile, Maildir     string
	Stop                func()
}

const dovecotConfig = `
base_dir = $dir/run
state_dir = $dir/state
log_path = /dev/stderr
protocols = imap
listen = 127.0.0.1
default_login_user = $user
default_internal_user = $user
default_internal_group = $group
first_valid_uid = 1
ssl_cert = <$dir/cert.pem
ssl_key = <$dir/key.pem
auth_mechanisms = plain oauthbearer xoauth2
auth_failure_delay = 0
mail_location = maildir:$dir/mail
passdb {
  driver = passwd-file
  args = $dir/passwd
}
userdb {
  driver = static
  args = uid=$user gid=$group home=$dir
}
namespace inbox {
  inbox = yes
  mailbox Gesendet {
    auto = create
    special_use = \Sent
  }
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = $port
  }
  inet_listener imaps {
    port = $tlsPort
  }
}
`

// StartDovecot starts Dovecot 2.3, with lines added to its configuration.
func StartDovecot(t testing.TB, settings string) *Dovecot {
	// Not t.TempDir: another user must reach it, and a socket's path must be short.
	dir, err := os.MkdirTemp("", "dovecot-")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	d := &Dovecot{Address: freeAddress(t), TLSAddress: freeAddress(t), Maildir: filepath.Join(dir, "mail")}
	d.CAFile, _ = certify(t, dir)
	write(t, dir, "passwd", User+":{PLAIN}"+Password+"\n")

	program, _ := exec.LookPath("dovecot") // an ordinary user's PATH may lack sbin
	cmd := exec.Command(cmp.Or(program, "/usr/sbin/dovecot"), "-F", "-c", filepath.Join(dir, "dovecot.conf"))
	owner, err := user.Current()
	if check(t, err); owner.Uid == "0" { // Dovecot keeps no mail as root
		owner, err = user.Lookup("nobody")
		check(t, err)
		uid, _ := strconv.Atoi(owner.Uid)
		gid, _ := strconv.Atoi(owner.Gid)
		check(t, os.Chown(dir, uid, gid))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	}
	group, err := user.LookupGroupId(owner.Gid)
	check(t, err)
	_, port, _ := net.SplitHostPort(d.Address)
	_, tlsPort, _ := net.SplitHostPort(d.TLSAddress)
	values := map[string]string{"dir": dir, "user": owner.Username, "group": group.Name, "port": port, "tlsPort": tlsPort}
	write(t, dir, "dovecot.conf", os.Expand(dovecotConfig, func(name string) string { return values[name] })+settings+"\n")
	cmd.Dir = dir
	d.Stop = start(t, cmd, d.Address, d.TLSAddress)
	return d
}

// Deliver puts a message in the inbox, as if it had arrived at the given time.
func (d *Dovecot) Deliver(t testing.TB, message string, arrived time.Time) {
	t.Helper()
	client, err := imapclient.DialInsecure(d.Address, nil)
	check(t, err)
	defer client.Close()
	check(t, client.Login(User, Password).Wait())
	upload := client.Append("INBOX", int64(len(message)), &imap.AppendOptions{Time: arrived})
	_, err = upload.Write([]byte(message))
	check(t, cmp.Or(err, upload.Close()))
	_, err = upload.Wait()
	check(t, cmp.Or(err, client.Logout().Wait()))
}
