// What a marketplace holds, and a company's record of what it took from one.
package schema

#Code:        =~"^(AGNT|SKIL|PLUG|WORK|COLL|CONN)(-[0-9A-HJKMNP-TV-Z]{4}){2}$" @want("an install code in capitals, such as AGNT-7K2M-9XQ4")
#PackageName: =~"^[a-z0-9][a-z0-9_-]{0,63}$"                                   @want("up to 64 lower-case letters, digits, - and _")
#PackageHash: =~"^sha256:[0-9a-f]{64}$"                                        @want("sha256: and 64 hex digits")
#BlobHash:    =~"^[0-9a-f]{40}$"                                               @want("a git object's id, of 40 hex digits")

// index.json, at the top of a marketplace. `charter publish` writes it.
#Index: {
	// The publisher: the acme of @acme/skills/crm.
	name!: #PackageName
	packages!: [...#Listing]
}

// One version of a package.
#Listing: {
	code!:        #Code
	name!:        #PackageName
	version!:     string
	description?: string
	department?:  #Department
	// Its folder in the marketplace.
	path!: string
	hash!: #PackageHash
}

// collection.json, in Nebo's format: several packages under one code.
#Collection: {
	"$schema"?:   string
	name!:        string
	title?:       string
	description?: string
	category?:    string
	version?:     string
	items!: [...{
		// A code, or a name with an optional range of versions.
		targetId!:   string
		targetType!: "agent" | "role" | "app" | "skill" | "plugin" | "workflow" | "collection" | "connector"
		position?:   #Count
	}]
}

// connector.json, in Nebo's format: MCP servers to connect.
#Connector: {
	"$schema"?:   string
	name?:        string
	title?:       string
	description?: string
	category?:    string
	version?:     string
	mcpServers?: [string]: _
	servers?: [string]:    _
}

// charter.lock: where each installed package came from, by its folder.
#Lock: {
	packages?: [string]: {
		source!:  string
		hash!:    string
		version?: string
		code?:    string
		// The git id of each file as it was installed, which an update merges from.
		files?: [string]: #BlobHash
	}
}
