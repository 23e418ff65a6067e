//go:build model

package main

import (
	"os"
	"testing"
)

func TestTheTemplateWithARealModel(t *testing.T) {
	dana := foundTemplate(t)
	dana.useModel(os.Getenv)
	// The harness passes nothing on, and the endpoint may be behind a proxy or a private authority.
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE"} {
		dana.env = append(dana.env, name+"="+os.Getenv(name))
	}
	thinkThroughADay(t, dana)
}
