package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// serverEntry is `mcp` in a connection.
type serverEntry struct {
	Command []string `yaml:"command,flow,omitempty"`
	Network bool     `yaml:"network,omitempty"`
	URL     string   `yaml:"url,omitempty"`
}

// connectorServer is one server in a connector.json.
type connectorServer struct {
	Command, URL string
	Args         []string
	Env, Headers map[string]string
}

// A connector keeps its secrets among its settings, under any name. So a value
// that could be random, or that stands in for another, is taken for one.
var randomOrPlaceholder = regexp.MustCompile(`^[\w+=-][\w+/=.-]{19,}$|\$\{|^<.*>$`)

func (c *connecting) fromConnector(path string) ([]*connectionFile, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return c.fromServers(path, content)
}

// fromServers makes a connection for each server in a connector.json.
func (c *connecting) fromServers(path string, content []byte) (files []*connectionFile, err error) {
	var connector struct{ MCPServers, Servers map[string]connectorServer }
	if err := json.Unmarshal(content, &connector); err != nil {
		return nil, fmt.Errorf("%s isn't a connector.json: %w", path, err)
	}
	servers := connector.MCPServers
	if len(servers) == 0 {
		servers = connector.Servers
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%s has no `mcpServers`", path)
	} else if len(servers) > 1 && (c.name != "" || len(c.settings)+len(c.secrets) > 0) {
		return nil, usagef("%s has %d servers, and --name, --set and --secret are for one", path, len(servers))
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		f := c.newFile(c.name)
		if f.name == "" {
			f.name = slugOf(name)
		}
		if slices.ContainsFunc(files, func(other *connectionFile) bool { return other.name == f.name }) {
			return nil, fmt.Errorf("two servers in %s would both be named %s; rename one", path, f.name)
		} else if err := c.describeServer(f, servers[name]); err != nil {
			return nil, fmt.Errorf("%s, the server %q: %w", path, name, err)
		}
		files = append(files, f)
	}
	return files, nil
}

func (c *connecting) describeServer(f *connectionFile, server connectorServer) error {
	values := server.Headers
	if f.MCP = (&serverEntry{URL: server.URL}); server.Command != "" {
		values, f.MCP = server.Env, &serverEntry{Command: append([]string{server.Command}, server.Args...), Network: c.network}
	} else if server.URL == "" {
		return errors.New("it has neither a `command` nor a `url`")
	}
	if schema.SecretWord(append(f.MCP.Command, f.MCP.URL)) >= 0 {
		return errors.New("its command or its address seems to hold a secret; move that to its `env` or `headers`")
	}
	for name, value := range values {
		hostOrWords := !strings.ContainsAny(value, "0123456789$<")
		if f.Env[name] = value; schema.NamesSecret(name) || strings.HasSuffix(strings.ToLower(name), "key") || schema.HoldsSecret(name, value) || !hostOrWords && randomOrPlaceholder.MatchString(value) {
			f.refer(name)
		}
	}
	return c.addGiven(f, nil)
}
