package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/schema"
)

func (a *app) openCommand() *cobra.Command {
	var printOnly bool
	cmd := online("open", "Sign in to the console in your browser", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		link, err := signInLink(ctx, controller)
		if err != nil {
			return err
		}
		if !printOnly && browse(link) {
			a.printf("The console is open in your browser. If it isn't, run: charter open --print\n")
			return nil
		}
		fmt.Fprintf(a.err, "This link signs you in once, within %.0f minutes:\n", auth.LinkLifetime.Minutes())
		a.printf("%s\n", link)
		return nil
	})
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the link, and open no browser")
	return cmd
}

func signInLink(ctx context.Context, controller *client.Client) (string, error) {
	link, err := controller.NewLink(ctx)
	if err != nil {
		return "", err
	}
	address, err := url.Parse(link.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" { // the desktop would open anything
		return "", fmt.Errorf("%s gave a link that is not to a web page", controller.URL)
	} else if schema.IsLoopback(address.Hostname()) { // its loopback may not be ours, as through a tunnel or a proxy
		return strings.TrimSuffix(controller.URL, "/") + address.RequestURI(), nil
	}
	return link.URL, nil
}

// browse reports whether a browser took the link.
func browse(link string) bool {
	opener := os.Getenv("BROWSER")
	switch {
	case opener != "":
	case runtime.GOOS == "darwin":
		opener = "open"
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		opener = "xdg-open"
	default:
		return false
	}
	ended := make(chan error, 1)
	go func() { ended <- exec.Command(opener, link).Run() }()
	select {
	case err := <-ended:
		return err == nil
	case <-time.After(2 * time.Second): // it became the browser itself
		return true
	}
}
