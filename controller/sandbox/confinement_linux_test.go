package sandbox

import (
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
)

func testFiles(t *testing.T, f fixture) {
	must(t, os.Symlink(f.path("skill"), f.path("alias")))
	must(t, os.Symlink(f.path("state"), f.path("skill/to-state")))
	must(t, os.Symlink(f.path("other"), f.path("state/work/planted")))
	for _, test := range []struct {
		script, readable, writable, hidden string
		works                              bool
	}{
		{script: "cat $1/skill/notes", readable: "skill", works: true},
		{script: "cat $1/alias/notes", readable: "alias", works: true},
		{script: "cat $1/other/notes", readable: "skill"},
		{script: "echo >>$1/skill/notes", readable: "skill"},
		{script: "rm $1/skill/notes", readable: "skill"},
		{script: "cat $1/skill/to-state/key", readable: "skill"},
		{script: "cd $1/state/work; mkdir a; echo >a/b; ln a/b c; rm -r a c", writable: "state/work", hidden: "state", works: true},
		{script: "cat $1/state/key", writable: "state/work", hidden: "state"},
		{script: "ln $1/state/key $1/state/work/key", writable: "state/work", hidden: "state"},
		{script: "ln $1/skill/notes $1/state/work/notes", readable: "skill", writable: "state/work"},
		{script: "cat $1/state/work/planted/notes", readable: "state/work/planted", writable: "state/work"},
		{script: "cat $1/other/notes $1/alias/notes", readable: ".", hidden: "state", works: true},
		{script: "echo >>$1/state/work/draft", readable: ".", writable: "state/work", hidden: "state", works: true},
		{script: "cat $1/state/key", readable: ".", hidden: "state"},
		{script: "ls $1/state | grep key", readable: ".", hidden: "state"},
		{script: "echo >$1/state/new", readable: ".", hidden: "state"},
		{script: "grep . $1/state/key", readable: ".", hidden: "state/key"},
		{script: "cat $1/skill/notes", readable: ".", hidden: "alias"},
		{script: "cat /etc/passwd", works: true},
	} {
		spec := shell("set -e; "+test.script, f.root)
		spec.Readable, spec.Writable, spec.Hidden = f.paths(test.readable), f.paths(test.writable), f.paths(test.hidden)
		var exit *ExitError
		if _, err := f.Run(t.Context(), spec); test.works && err != nil || !test.works && !errors.As(err, &exit) {
			t.Errorf("%+v: %v", test, err)
		}
	}

	spec := shell("cat draft")
	spec.Dir, spec.Writable = f.path("state/work"), f.paths("state/work")
	if got := f.output(t, spec); !strings.HasPrefix(got, "state/work/draft") {
		t.Errorf("in its folder it read %q", got)
	}
	spec = shell("ls /usr/share || true")
	if f.output(t, spec) == "" {
		t.Error("a system folder is empty")
	}
	if spec.Hidden = []string{"/usr/share"}; f.output(t, spec) != "" {
		t.Error("a hidden system folder was listed")
	}
}

// testReach plays the controller, and has a confined probe try this process's own sockets and files.
func testReach(t *testing.T, f fixture) {
	pid := strconv.Itoa(os.Getpid())
	listen := func(network, address string) string {
		l, err := net.Listen(network, address)
		must(t, err)
		t.Cleanup(func() { l.Close() })
		return l.Addr().String()
	}
	listenForPackets := func(network, address string) string {
		c, err := net.ListenPacket(network, address)
		must(t, err)
		t.Cleanup(func() { c.Close() })
		return c.LocalAddr().String()
	}
	tcp, udp := listen("tcp", "127.0.0.1:0"), listenForPackets("udp", "127.0.0.1:0")
	byPath, abstract := listen("unix", f.path("skill/s")), listen("unix", "@sandbox-test-"+pid)
	datagrams := listenForPackets("unixgram", f.path("skill/d"))

	for _, test := range []struct {
		action, target string
		network, works bool
	}{
		{action: "tcp", target: tcp},
		{action: "udp", target: udp},
		{action: "tcp", target: tcp, network: true, works: true},
		{action: "udp", target: udp, network: true, works: true},
		{action: "unix", target: byPath},
		{action: "unix", target: abstract},
		{action: "unix", target: byPath, network: true},
		{action: "unix", target: abstract, network: true},
		{action: "datagram-pair", target: datagrams},
		{action: "stream-pair", works: true},
		{action: "signal", target: pid},
		{action: "limits", target: pid},
		{action: "read", target: f.path("skill/notes"), works: true},
		{action: "read", target: "/proc/" + pid + "/environ"},
		{action: "read", target: "/proc/" + pid + "/cmdline"},
		{action: "read", target: "/proc/" + pid + "/root" + f.path("state/key")},
		{action: "chmod", target: f.path("state/key")},
		{action: "chmod", target: f.path("skill/notes")},
		{action: "truncate", target: f.path("skill/notes")},
		{action: "capabilities"},
	} {
		got := f.output(t, Spec{
			Args:     []string{self(t), "probe", test.action, test.target},
			Readable: f.paths("skill"), Network: test.network,
		})
		if test.works && got != "done\n" || !test.works && !strings.HasPrefix(got, "refused:") {
			t.Errorf("%+v: %s", test, got)
		}
	}
}
