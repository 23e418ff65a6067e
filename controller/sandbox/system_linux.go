package sandbox

const remedy = "install bubblewrap and allow user namespaces, or use Linux 6.2 or later with Landlock enabled"

func backends() []backend {
	return []backend{{"bubblewrap", startBubblewrap}, landlockBackend(landlockABI())}
}

// systemPaths are what ordinary programs need to start, resolve names and check certificates. Not all exist anywhere.
func systemPaths() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/group", "/etc/mime.types",
		"/etc/nsswitch.conf", "/etc/hosts", "/etc/resolv.conf", "/etc/services", "/etc/protocols",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates",
		"/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust",
	}
}
