package plugin

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
)

// Settings stores each variable of environ that known names. Another with the prefix is an error:
// a misspelled one must not pass for its default.
func Settings(environ []string, prefix string, known map[string]*string) error {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if to, ok := known[name]; ok {
			*to = value
		} else if strings.HasPrefix(name, prefix) && name != prefix+"BIN" { // by that name a plugin that depends on this one finds it
			return fmt.Errorf("%s is not a setting; these are: %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}

// CheckFolder says what is wrong with the variable that names the account's folder.
func CheckFolder(variable, dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is %q; it must name the account's folder", variable, dir)
	}
	return nil
}

// TLS verifies servers against the certificates in caFile, or without one against the system's.
func TLS(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("reading the CA file: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", caFile)
	}
	return config, nil
}

// Loopback reports whether host is this machine, the only one that may be reached without TLS.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
