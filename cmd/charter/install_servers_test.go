//go:build servers && linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

// TestInstalled builds from a clone of the work tree, and deletes the clone before anything runs.
func TestInstalled(t *testing.T) {
	t.Parallel()
	top, err := os.MkdirTemp("", "charter-install-") // no other user could enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(top) })
	checkout, _ := filepath.Abs("../..")
	script := func(text string) string {
		t.Helper()
		cmd := exec.Command("bash", "-euc", text)
		cmd.Dir, cmd.Env = top, append(os.Environ(), "checkout="+checkout, "platform=linux/"+runtime.GOARCH, "MAKEFLAGS=")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v:\n%s", err, output)
		}
		return string(output)
	}
	script(`
		chmod 755 .
		git init -q origin
		git -C origin --work-tree "$checkout" add -A
		git -C origin -c user.name=Dana -c user.email=dana@alder.example commit -q -m "The work tree"
		git clone -q "file://$PWD/origin" clone
		make -C clone install dist DESTDIR="$PWD/source" PREFIX=/opt/charter PLATFORMS="$platform"
		mv clone/dist . && rm -rf clone origin

		(cd dist && sha256sum --check SHA256SUMS)
		mkdir archive && tar -xzf dist/*.tar.gz -C archive --strip-components 1
		dpkg-deb --extract dist/*.deb deb
		test -s archive/share/doc/charter/LICENSE -a -s archive/share/zsh/site-functions/_charter -a -s deb/usr/lib/systemd/system/charter.service
		grep -q "Apache License" archive/share/doc/charter/THIRD-PARTY
		bash -n archive/share/bash-completion/completions/charter`)
	contains(t, script(`dpkg-deb --contents dist/*.deb | grep charter.env`), "-rw------- root/root")

	for name, prefix := range map[string]string{"source": "source/opt/charter", "archive": "archive", "deb": "deb/usr"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			programs, home := filepath.Join(top, prefix, "bin"), filepath.Join(top, "home-"+name)
			if got := strings.Fields(script("ls " + prefix + "/bin")); strings.Join(got, " ") != "charter charter-calendar charter-ledger charter-mail" {
				t.Errorf("the programs are %q", got)
			}
			script("mkdir -m 777 home-" + name)
			demo := exec.Command(filepath.Join(programs, "charter"), "demo", "--exit")
			demo.Dir, demo.Env = home, []string{"HOME=" + home, "TMPDIR=" + home, "PATH=/usr/local/bin:/usr/bin:/bin"}
			if os.Geteuid() == 0 {
				demo.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			}
			output, err := demo.CombinedOutput()
			if err != nil {
				t.Fatalf("%v:\n%s", err, output)
			}
			contains(t, string(output), "needs an owner's sign-off", "charter sign")
		})
	}
}
