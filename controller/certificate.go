package controller

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// rereadAfter is how soon a renewed certificate is served.
const rereadAfter = time.Second

// certificate is a pair of files that may be replaced while it is served.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	pair    *tls.Certificate
	readAt  time.Time
	failing bool
}

func (c *certificate) read() error {
	c.readAt = time.Now()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("the certificate %s and its key %s can't be used: %w", c.certFile, c.keyFile, err)
	}
	c.pair = &pair
	return nil
}

// get keeps to the last good pair, since a renewal writes one file before the other.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) >= rereadAfter {
		err := c.read()
		if err != nil && !c.failing {
			c.log.Warn("the earlier certificate is still served", "error", err)
		}
		c.failing = err != nil
	}
	return c.pair, nil
}

// tlsConfig is nil for plain HTTP.
func (c *Controller) tlsConfig() (*tls.Config, error) {
	if c.TLSCert == "" {
		return nil, nil
	}
	files := &certificate{certFile: c.TLSCert, keyFile: c.TLSKey, log: c.Log}
	return &tls.Config{GetCertificate: files.get, MinVersion: tls.VersionTLS12}, files.read()
}
