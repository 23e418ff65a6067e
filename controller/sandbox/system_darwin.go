package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

const remedy = "/usr/bin/sandbox-exec is part of macOS, but does not work inside another sandbox"

func backends() []backend { return []backend{{"sandbox-exec", startSandboxExec}} }

func systemPaths() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
		"/Library/Apple", "/Library/Developer/CommandLineTools",
		"/opt/homebrew/bin", "/opt/homebrew/lib", "/opt/homebrew/opt", "/opt/homebrew/Cellar",
		"/var/db/dyld", "/var/db/timezone", "/var/select",
		"/etc/localtime", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/resolv.conf", "/etc/services", "/etc/ssl",
	}
}

const baseProfile = `(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.usrstack64" "kern.version"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))
`

const networkProfile = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd" "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"))
`

func startSandboxExec(j *job) (*process, error) {
	cmd := j.command("/usr/bin/sandbox-exec")
	return startInGroup(j, cmd, func(int) error {
		cmd.Args = slices.Concat(cmd.Args, profileArgs(j), []string{j.program}, j.args)
		return cmd.Start()
	})
}

// profileArgs relies on a later rule overriding an earlier one. Paths go in as parameters, so need no quoting.
func profileArgs(j *job) []string {
	rules := map[access]string{
		hidden:   "deny file-read* file-write*",
		readable: "allow file-read*",
		writable: "allow file-read* file-write*",
	}
	var args []string
	var profile strings.Builder
	profile.WriteString(baseProfile)
	if j.network {
		profile.WriteString(networkProfile)
	}
	for i, a := range j.view.areas {
		args = append(args, "-D", fmt.Sprintf("AREA%d=%s", i, a.path))
		fmt.Fprintf(&profile, "(%s (subpath (param \"AREA%d\")))\n", rules[a.access], i)
	}
	return append(args, "-p", profile.String())
}
