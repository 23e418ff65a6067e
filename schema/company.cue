// The formats that are Charter's own. An unknown key in one is an error.
//
// A @want attribute says in a person's words what a constrained value must be.
package schema

#Cents:    int & >=0 & <=1000000000000000                       @want("a whole number of cents, such as 50000 for 500.00")
#Count:    int & >=0 & <=1000000000000000                       @want("a whole number, 0 or more")
#Positive: int & >=1 & <=1000000000000000                       @want("a whole number, 1 or more")
#Date:     =~"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"                     @want("a date written year-month-day, such as 2027-03-31")
#URL:      =~"^https?://[^/@\\s]+(/\\S*)?$"                     @want("an http:// or https:// address with no password in it")
#Secret:   =~"^(env:[A-Za-z_][A-Za-z0-9_]*|file:.+|age:[\\w.-]+)$" @want("a reference (env:NAME, file:PATH or age:NAME), never the secret itself")

#Mode:       "plan" | "ask" | "automatic" | "full_access"
#Verdict:    "allow" | "ask" | "deny"
#Ability:    "chat" | "file" | "shell" | "web" | "contacts" | "desktop" | "media" | "system"
#Department: "accounting" | "sales" | "marketing" | "customer-support" | "people-hr" | "operations" | "executive" | "it" | "legal"

#Budget: {
	tokens_per_run?: #Positive
	tokens_per_day?: #Positive
}

#CompanyID: =~"^[0-9A-Za-z_-]{8,64}$" @want("8 to 64 random letters and digits")

// charter.yaml: the company, its people, its models and its defaults.
#Charter: {
	name!: string
	// Random. It ties sign-offs to this company.
	id?: #CompanyID
	// An IANA zone. It is also what `user_local` means. The default is UTC.
	timezone?: string
	people?: [string]: #Person
	// How many different owners must sign a change that needs a sign-off.
	signoffs_needed?: #Positive
	// The controller's public SSH key, so that others can verify what it attests.
	controller_key?: string
	models?: [string]: #Model
	// For employees that don't set their own.
	defaults?: {
		mode?: #Mode
		abilities?: [...#Ability]
		budget?: #Budget
	}
	forge?: #Forge
	// Git repositories to hire from, after Charter's own. Each may end in #branch or #tag.
	marketplaces?: [...#GitAddress]
	// The server through which people are told by mail.
	smtp?: #SMTP
	// The SearXNG server that answers web searches. It must have the json format on.
	search?: url!: #URL
	// The X display on the controller's machine that the desktop tools use.
	desktop?: display!: #Display
	asks?: {
		// How often people are reminded of what waits. The default is 1d.
		remind_after?: string
		// When an ask that no one has answered fails its step. The default is 7d.
		expire_after?: string
	}
}

#Display: =~"^:[0-9]{1,5}(\\.[0-9])?$" @want("an X display on this machine, in quotes, such as \":1\"")

#GitAddress: =~"^(https?://[^/@\\s]+/\\S*|(ssh://)?[\\w.-]+@[\\w.-]+[:/]\\S+|ssh://[^/@\\s]+/\\S+|(file://)?/.+)$" @want("a git repository's https or ssh address with no password in it, or an absolute path")

#Person: {
	role!: "owner" | "approver" | "member"
	// Public SSH keys, as in authorized_keys.
	keys?: [...string]
	// Each of these three is told of what waits for this person.
	email?: string
	// The URL of a Slack incoming webhook.
	slack?: #Secret
	webhook?: {
		url!: #URL
		// A Standard Webhooks key, to sign each delivery with.
		secret?: #Secret
	}
}

#Port: int & >=1 & <=65535 @want("a port, from 1 to 65535")

#SMTP: {
	host!: string
	// The default is 587. On 465 the connection is TLS from the start.
	port?:     #Port
	from!:     string
	user?:     string
	password?: #Secret
}

#Model: {
	provider!: "anthropic" | "openai"
	model!:    string
	key?:      #Secret
	url?:      #URL
	// How much it can take in. The default is 128000.
	context_tokens?: #Positive
	// The most that one reply may be. The default is 8192.
	output_tokens?: #Positive
}

#Repository: =~"^[\\w.-]+(/[\\w.-]+)+$" @want("the repository's path on the forge, such as alder/company")

// The forge on which pull requests are reviewed.
#Forge: {
	type!:       "github" | "gitlab" | "gitea"
	repository!: #Repository
	// The forge's own address. GitHub and GitLab have a default.
	url?: #URL
	// An API token that may write statuses and comments.
	token!: #Secret
	// The secret of the forge's webhook to /hooks/forge.
	webhook_secret?: #Secret
}

// employees/<slug>/controls.yaml: the owner's side of an employee.
#Controls: {
	mode?:       #Mode
	department?: #Department
	enabled?:    bool
	// Built-in groups of operations. The default is chat and file.
	abilities?: [...#Ability]
	// Capabilities that its package forgot to require.
	interfaces?: [...string]
	// Skills or plugins that it names and may run without.
	without?: [...string]
	// Who may hand it work by message. Absent is everyone, and empty is nobody.
	accepts_from?: [...string]
	inputs?: [string]: _
	// Values for the paths that agent.json lists as configurable.
	configure?: [string]: _
	workflows?: [string]: {enabled!: bool}
	budget?: #Budget
	// An operation, or a pattern such as ledger.period.*, and its setting.
	operations?: [string]: #Setting | #LimitedSetting
}

#Setting: "always" | "approval" | "blocked"

#Recipient: =~"^[^@\\s,;<>]*@[^@\\s,;<>*]+$|^\\+[0-9]{5,15}$" @want("an address, an @domain, or a phone number such as +4930123456")
#Host:      =~"^\\.?[\\w-]+(\\.[\\w-]+)*$|^[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*$" @want("a host name or a .suffix, with no scheme, port or path")

#LimitedSetting: {
	setting!:           #Setting
	max_cents?:         #Cents
	max_cents_per_day?: #Cents
	max_per_day?:       #Count
	recipients?: [...#Recipient]
	counterparties?: [...string]
	hosts?: [...#Host]
	// The last day on which it holds, in the company's zone.
	until?: #Date
	// What applies past a limit.
	otherwise?: "approval" | "blocked"
}

// connections/<name>.yaml: one account on one plugin, MCP server or app.
#Connection: #PluginConnection | #MCPConnection | #AppConnection

#Account: {
	account?: string
	// The employees that may use it.
	for!: "everyone" | [...string]
	// The default is production alone.
	stages?: [...string]
	env?: [string]:     string
	secrets?: [string]: #Secret
}

#PluginConnection: {
	#Account
	plugin!: string
}

#MCPConnection: {
	#Account
	mcp!: #MCPCommand | #Endpoint
	// Which operation each tool is.
	tools?: [string]: string
}

#AppConnection: {
	#Account
	app!: #Endpoint
	// Which operation each tool is.
	tools?: [string]: string
}

#Folder:      =~"^/"               @want("an absolute path")
#CallSeconds: int & >=1 & <=86400 @want("a whole number of seconds, from 1 to 86400")

// A server on stdio, in the sandbox.
#MCPCommand: {
	command!: [...string]
	network?: bool
	// Folders of the controller's machine that it may read, and write.
	read?: [...#Folder]
	write?: [...#Folder]
	// For one call. The default is 120.
	timeout_secs?: #CallSeconds
}

// A server or an app over HTTP. Its `env` and `secrets` are sent as headers.
#Endpoint: {
	url!: #URL
	// For one call. The default is 120.
	timeout_secs?: #CallSeconds
}

// pins/<connection>.json: an MCP server's tools as they were reviewed. `charter pin` writes it.
#Pins: {
	tools!: [string]: [string]: _
}

#Mark: "read" | "change" | "gated" | "critical"

// catalog.yaml: operations of the company's own, and stricter marks for shipped ones.
#Catalog: {
	operations?: [string]: #Mark | #CatalogOperation
}

#CatalogOperation: {
	mark!: #Mark
	// It moves money, so it is critical and the company's spend bounds apply.
	money?: bool
	// What it does, fitting "may ... without asking".
	does?: string
}

// tests/*.yaml: verdicts that must hold.
#Tests: [...#Test]

#Test: {
	name?: string
	// An employee, or "*" for each of them.
	employee!: string
	// An operation, or a pattern for each that it matches.
	operation!: string
	args?: [string]: _
	mode?:   #Mode
	expect!: #Verdict | [...#Verdict]
}

// The shipped catalog, which catalog.cue fills.
catalog: [string]: close({
	about!:   string
	ability?: true
	operations: [string]: #CatalogOperation
})

// The value of the standard company.owner.pages.
#Pages: {
	// HH:MM-HH:MM, in the company's zone. What comes outside it is told when it opens.
	window?: string
	by?: [...("mail" | "slack" | "webhook")]
}
