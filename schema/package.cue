// Nebo's formats for employees, skills, teams, plugins and layers. Charter
// warns of an unknown key in one, and refuses a near miss of a known key.
package schema

#Names: [...string]

// The front matter of AGENT.md.
#Persona: {
	id?:          string
	name?:        string
	description?: string
	triggers?:    #Names
	metadata?:    _
}

// agent.json: an employee's wiring.
#Agent: {
	"$schema"?: string
	workflows?: [string]: #Binding
	requires?: {
		// Capabilities, granted at hire.
		interfaces?: #Names
		plugins?:    #Names
		// Loaded from the first turn. It grants nothing.
		tools?: #Names
	}
	// Operations that always ask an owner.
	ceiling?: [string]: "approval"
	skills?: #Names
	inputs?: [...#Input]
	defaults?: {
		// An IANA zone, or user_local.
		timezone?: string
		// Dotted paths that controls.yaml may set.
		configurable?: #Names
	}
	memory?: {
		inherit_user?:     bool
		context_isolated?: bool
		mode?:             "single" | "separate" | "confidential"
		topics?:           _
		write_bar?:        _
		share_with?:       _
	}
	tools?: [...(string | #AppTool)]
	scopes?: [string]: {
		tools?:   #Names
		skills?:  #Names
		plugins?: #Names
	}
	pricing?:    _
	subscribes?: _
	app?:        _
}

#Input: {
	key?:         string
	name?:        string
	label?:       string
	type?:        "text" | "textarea" | "number" | "select" | "checkbox" | "radio" | "path" | "file"
	required?:    bool
	default?:     _
	description?: string
	placeholder?: string
	options?: [...(string | #Option)]
	// A standard that fills it.
	id?:      string
	scope?:   string
	missing?: string
	// An amount of money, which may not have a default.
	money?: bool
}

#Option: {
	value!: _
	label?: string
}

#AppTool: {
	name!:         string
	description?:  string
	method?:       string
	path?:         string
	input_schema?: _
}

// manifest.json
#Manifest: {
	"$schema"?:     string
	id?:            string
	name?:          string
	qualifiedName?: string
	title?:         string
	version?:       string
	type?:          "agent" | "role" | "app"
	description?:   string
	author?:        string
	code?:          string
	tags?:          #Names
	departments?:   #Names
	permissions?:   _
	window?:        _
}

// The front matter of SKILL.md.
#Skill: {
	name!:            string
	description!:     string
	version?:         string
	license?:         string
	author?:          string
	tags?:            #Names
	triggers?:        #Names
	capabilities?:    #Names
	platform?:        _
	priority?:        int
	max_turns?:       #Count
	compatibility?:   _
	"allowed-tools"?: string | #Names
	requires?:        _
	dependencies?:    _
	plugins?: [...(string | #SkillPlugin)]
	metadata?: _
}

#SkillPlugin: {
	name!:     string
	version?:  string
	optional?: bool
}

// The front matter of TEAM.md.
#Team: {
	name?:      string
	members!:   #Names
	organizer?: string
	lead?:      string
}

// plugin.json
#Plugin: {
	"$schema"?:    string
	slug!:         string
	name?:         string
	version?:      string
	id?:           string
	code?:         string
	description?:  string
	author?:       string
	signingKeyId?: string
	binaryName?:   string
	platforms?: [string]: {
		binaryName?:  string
		sha256?:      string
		signature?:   string
		size?:        #Count
		downloadUrl?: string
	}
	envVar?: string
	auth?: {
		type!:        "env" | "oauth_cli"
		label?:       string
		description?: string
		env?: [string]: string
		commands?: {
			login?:   string
			status?:  string
			refresh?: string
			logout?:  string
		}
		// The variable that names one account's folder.
		profileDirEnv?: string
	}
	events?: [...{
		name!:        string
		command!:     string
		description?: string
		multiplexed?: bool
	}]
	dependencies?: _
	permissions?: {
		envAllow?:          #Names
		envDeny?:           #Names
		network?:           bool
		maxTimeoutSeconds?: #Seconds
	}
	capabilities?: {
		tools?: [...{
			name!:           string
			command!:        string
			description?:    string
			inputSchema?:    _
			approval?:       bool
			timeoutSeconds?: #Seconds
		}]
		configSchema?: _
	}
	// An operation, and the template of the command that performs it.
	interfaceBindings?: [string]:  string
	interface_bindings?: [string]: string
}

// The front matter of a law.
#Law: {
	// Its title.
	law!: string
	// The operations that it blocks: a list, or text with commas.
	ceiling?: string | #Names
	// With this, an owner may approve each call, and no one may grant them.
	reserved_to?: "owner"
	freshness?:   _
}

// The front matter of a standard.
#Standard: {
	id!:      string
	value?:   _
	label?:   string
	missing?: string
	scope?:   string
	money?:   bool
}

// The front matter of a layer's marker, and of its prose.
#Prose: {
	name?:        string
	title?:       string
	description?: string
	version?:     string
	company?:     string
	industry?:    string
	franchise?:   string
	term?:        string
	party?:       string
	entity_kind?: string
	rule?:        string
	always?:      bool
	workflow?:    string
}
