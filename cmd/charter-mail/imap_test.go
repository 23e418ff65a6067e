package main

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/emersion/go-imap/v2/imapclient"
)

func TestIdleIsRenewedAndADeadServerIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() {
			fmt.Fprint(far, "* PREAUTH [CAPABILITY IMAP4rev1 IDLE] hello\r\n")
			for lines := bufio.NewScanner(far); lines.Scan(); {
				tag, _, _ := strings.Cut(lines.Text(), " ")
				if fmt.Fprint(far, "+ idling\r\n"); lines.Scan() && tag == "T1" { // only the first DONE is answered
					fmt.Fprint(far, tag+" OK done\r\n")
				}
			}
		}()
		box := &imapInbox{conn: near, client: imapclient.New(near, nil)}
		defer box.client.Close()
		if err := box.wait(t.Context()); err != nil {
			t.Fatalf("a quiet server that answers: %v", err)
		}
		if err := box.wait(t.Context()); err == nil || !strings.Contains(err.Error(), "stopped answering") {
			t.Fatalf("a server that doesn't: %v", err)
		}
	})
}
