package schema

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/schema/op"
)

// Plugin is plugins/<slug>/plugin.json.
type Plugin struct {
	Slug, Code   string
	BinaryName   string
	Platforms    map[string]Platform
	EnvVar       string      // the name by which commands know its program
	Auth         *PluginAuth // nil if it needs no connection
	Network      bool
	Timeout      time.Duration
	Bindings     map[string]Binding // by operation
	Events       map[string]PluginEvent
	Tools        map[string]PluginTool
	Variables    []Variable // its settings and secrets
	Dependencies []Dependency
	Files        map[string]Hash // what stands beside plugin.json, such as its program
	Folder       Hash
	Digest       Digest
	At           Pos

	envAllow, envDeny []string
}

// Platform is a plugin's program for one system, such as linux-amd64.
type Platform struct{ BinaryName, SHA256 string }

// PluginAuth says how a plugin is given an account.
type PluginAuth struct {
	Type          string
	Env           map[string]string
	Commands      map[string]string
	ProfileDirEnv string
}

// Binding is how a plugin performs one operation.
type Binding struct {
	Operation Ref
	Template  *op.Template
}

// PluginEvent is a stream that a watch trigger can follow.
type PluginEvent struct {
	Command     string
	Multiplexed bool
}

// RawOperation is the operation of calling the plugin with any arguments.
func (p *Plugin) RawOperation() string { return "plugin." + p.Slug + ".exec" }

// Provides reports whether the plugin binds any operation of a capability.
func (p *Plugin) Provides(capability string) bool {
	for name := range p.Bindings {
		if op.Capability(name) == capability {
			return true
		}
	}
	return false
}

// Program is the file name of the plugin's program on a platform.
func (p *Plugin) Program(platform string) string {
	return cmp.Or(p.Platforms[platform].BinaryName, p.BinaryName, p.Slug)
}

func (r *reader) plugin(folder entry) *Plugin {
	p := &Plugin{Slug: r.slug(folder, folder.Name), Folder: folder.Hash, Files: map[string]Hash{}, At: folder.at()}
	file, others := r.openPackage(folder, "plugin.json")
	n := r.values(file, pluginFormat)
	if n == nil {
		return p
	}
	if slug := n.get("slug"); slug.value != p.Slug {
		r.Errorf(slug.at, "the slug is %q, but the folder is %s; give them one name", slug.value, folder.path)
	}
	for _, e := range others {
		if e.Kind == EntryFile {
			p.Files[e.Name] = e.Hash
		}
	}
	p.At, p.Code, p.Digest = file.at(), n.get("code").text(), DigestOf(string(n.json()), hashesOf(others))
	p.BinaryName = r.binaryName(n)
	p.Platforms = mapOf(n.get("platforms"), func(n *node) Platform { return Platform{r.binaryName(n), n.get("sha256").text()} })
	p.EnvVar = cmp.Or(n.get("envVar").text(), strings.ToUpper(strings.ReplaceAll(p.Slug, "-", "_"))+"_BIN")
	p.Network = n.get("permissions").get("network").flag(false)
	p.Timeout = n.get("permissions").get("maxTimeoutSeconds").seconds(2 * time.Minute)
	if auth := n.get("auth"); auth != nil {
		p.Auth = &PluginAuth{auth.get("type").text(), mapOf(auth.get("env"), (*node).text), mapOf(auth.get("commands"), r.words), auth.get("profileDirEnv").text()}
	}
	p.Bindings = r.bindings(slices.Concat(r.atMost(maxEntries, n.get("interfaceBindings")), r.atMost(maxEntries, n.get("interface_bindings"))))
	p.Events = map[string]PluginEvent{}
	for _, event := range r.named(n.get("events")) {
		p.Events[event.get("name").text()] = PluginEvent{r.words(event.get("command")), event.get("multiplexed").flag(false)}
	}
	p.Tools = r.pluginTools(p, n.get("capabilities").get("tools"), n.get("permissions").get("maxTimeoutSeconds"))
	p.Variables = r.variables(n)
	p.envAllow, p.envDeny = n.get("permissions").get("envAllow").texts(), n.get("permissions").get("envDeny").texts()
	p.Dependencies = r.dependencies(n.get("dependencies"))
	return p
}

// named returns a list's items, and reports two with one name.
func (r *reader) named(list *node) []*node {
	lines := map[string]int32{}
	for _, item := range r.atMost(maxEntries, list) {
		name := item.get("name")
		if line, taken := lines[name.value]; taken {
			r.givenTwice(name.ref(), line)
		}
		lines[name.value] = name.at.Line
	}
	return list.all()
}

func (r *reader) binaryName(parent *node) string {
	n := parent.get("binaryName")
	if n.text() != "" {
		r.checkName(n.ref(), "binaryName, which is a file's name and not a path,")
	}
	return n.text()
}

func (r *reader) bindings(nodes []*node) map[string]Binding {
	bindings := map[string]Binding{}
	for _, n := range nodes {
		template, err := op.ParseTemplate(n.value)
		if twin, taken := bindings[n.key]; taken {
			r.givenTwice(n.keyRef(), twin.Operation.At.Line)
		} else if err != nil {
			r.Errorf(n.at, "%v", err)
		} else if r.operationName(n.keyRef()) {
			bindings[n.key] = Binding{n.keyRef(), template}
		}
	}
	return bindings
}

// words checks a command that is run without a shell.
func (r *reader) words(n *node) string {
	if n.text() != "" {
		if _, err := op.SplitWords(n.value); err != nil {
			r.Errorf(n.at, "%v", err)
		}
	}
	return n.text()
}
