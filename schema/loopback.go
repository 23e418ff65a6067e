package schema

import "net"

// IsLoopback reports whether a host, as written, is this machine. Only there may a credential travel without TLS.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
