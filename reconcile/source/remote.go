package source

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// A Remote is a repository to follow, and how to reach it.
type Remote struct {
	// URL is https://…, ssh://…, user@host:path or a local path. Plain http is
	// for this machine only. It may not hold a password.
	URL    string
	Branch string

	Username, Password string // for HTTPS
	CAFile             string // the authorities to trust instead of the system's

	SSHKeyFile     string // without it, ssh uses its agent and default keys
	KnownHostsFile string // without it, ssh uses its default files
}

// dial sets git up to reach the remote, and returns the address to give it.
func (remote Remote) dial(git program) (_ program, address string, err error) {
	address = remote.URL
	host, _, hasColon := strings.Cut(address, ":")
	switch {
	case address == "" || address[0] == '-' || strings.HasPrefix(address[len(host):], "::"):
		return git, "", errors.New("the remote needs an https or ssh address, or a local path")
	case !hasColon || strings.Contains(host, "/"):
		address, err = filepath.Abs(address)
		return git.with("GIT_ALLOW_PROTOCOL=file"), address, err
	case !strings.HasPrefix(address[len(host):], "://"):
		git, err = remote.overSSH(git)
		return git, address, err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return git, "", errors.New("the remote's address is not a valid URL") // err would quote any password in it
	}
	if _, hasPassword := parsed.User.Password(); hasPassword || parsed.User != nil && parsed.Scheme != "ssh" {
		return git, "", errors.New("the remote's address holds credentials; give the user name and password separately")
	}
	switch name := parsed.Hostname(); {
	case parsed.Scheme == "file":
		git = git.with("GIT_ALLOW_PROTOCOL=file")
	case parsed.Scheme == "ssh":
		git, err = remote.overSSH(git)
	case parsed.Scheme == "https", parsed.Scheme == "http" && schema.IsLoopback(name):
		git, err = remote.overHTTP(git, parsed)
	default:
		err = fmt.Errorf("%s is not a safe way to reach %s; use https or ssh", parsed.Scheme, name)
	}
	return git, address, err
}

// The password travels in the environment, and printf is built into the shell,
// so it is never a process's argument.
const credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$CHARTER_GIT_USERNAME" "$CHARTER_GIT_PASSWORD"; }; f`

func (remote Remote) overHTTP(git program, address *url.URL) (program, error) {
	git = git.with("GIT_ALLOW_PROTOCOL=" + address.Scheme)
	if remote.CAFile != "" {
		file, err := filepath.Abs(remote.CAFile)
		if err != nil {
			return git, err
		}
		git = git.configured("http.sslCAInfo=" + file)
	}
	if remote.Password == "" {
		return git, nil
	}
	if strings.ContainsAny(remote.Username+remote.Password, "\r\n\x00") {
		return git, errors.New("the remote's user name or password holds a line break")
	}
	username := cmp.Or(remote.Username, "x-access-token") // forges take a token under any name
	git.secrets = []string{base64.StdEncoding.EncodeToString([]byte(username + ":" + remote.Password)), remote.Password}
	// The helper answers for this host only, so a redirect can't collect the password.
	return git.with("CHARTER_GIT_USERNAME="+username, "CHARTER_GIT_PASSWORD="+remote.Password).
		configured("credential." + address.Scheme + "://" + address.Host + ".helper=" + credentialHelper), nil
}

func (remote Remote) overSSH(git program) (program, error) {
	command := "ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=yes -o UpdateHostKeys=no"
	for _, file := range []struct{ path, option, alone string }{
		{remote.SSHKeyFile, "IdentityFile", "IdentitiesOnly=yes"},
		{remote.KnownHostsFile, "UserKnownHostsFile", "GlobalKnownHostsFile=/dev/null"},
	} {
		if file.path == "" {
			continue
		}
		path, err := filepath.Abs(file.path)
		if err != nil {
			return git, err
		}
		// The shell reads the single quotes, and ssh the rest.
		quoted := strings.NewReplacer(`'`, `'\''`, `"`, `\"`, `\`, `\\`, `%`, `%%`).Replace(path)
		command += fmt.Sprintf(` -o '%s="%s"' -o %s`, file.option, quoted, file.alone)
	}
	return git.with("GIT_ALLOW_PROTOCOL=ssh", "GIT_SSH_VARIANT=ssh", "GIT_SSH_COMMAND="+command), nil
}
