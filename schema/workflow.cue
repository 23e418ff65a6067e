// Workflows: Nebo's format, with Charter's additions.
package schema

#Seconds:     number & >=0 & <=604800 @want("a number of seconds, from 0 to 604800")
#Concurrency: int & >=1 & <=64        @want("a whole number from 1 to 64")
#Attempts:    int & >=0 & <=20        @want("a number of attempts, at most 20")
#Items:       int & >=1 & <=100000    @want("a whole number from 1 to 100000")

#Graph: {
	description?: string
	activities?: [...#Activity]
	// Edges. Without any, the activities run in order.
	connections?: [...#Edge]
	budget?: {
		total_per_run?: #Count
		cost_estimate?: _
	}
	emit?: string | #Names
}

// A workflow as an employee's agent.json binds it to a trigger.
#Binding: {
	#Graph
	trigger!: #Trigger
	// A name and its default.
	inputs?: [string]: _
	// A standalone workflow to run in place of activities.
	ref?: string
	// How many of its runs may work at once. The default is one.
	concurrency?: #Concurrency
}

// workflows/<name>/workflow.json
#Workflow: {
	#Graph
	"$schema"?: string
	version?:   string
	id?:        string
	name?:      string
	inputs?: [string]: {
		type?:        string
		required?:    bool
		default?:     _
		description?: string
	}
	dependencies?: _
}

#Trigger: #ScheduleTrigger | #HeartbeatTrigger | #EventTrigger | #WatchTrigger | #FolderTrigger | #WebhookTrigger | #ManualTrigger

#ScheduleTrigger: {
	type!: "schedule"
	cron!: string
	// Text for display.
	schedule?: string
}

#HeartbeatTrigger: {
	type!:     "heartbeat"
	interval!: string | number
	// HH:MM-HH:MM. It may cross midnight.
	window?: string
}

#EventTrigger: {
	type!:    "event"
	sources?: #Names
	event?:   string
}

#WatchTrigger: {
	type!: "watch"
	// A plugin or a capability.
	plugin!:             string
	event?:              string
	command?:            string
	restart_delay_secs?: #Seconds
}

#FolderTrigger: {
	type!:          "folder"
	path!:          string
	extensions?:    #Names
	recursive?:     bool
	debounce_secs?: #Seconds
}

#Scheme: "token" | "standard" | "github" | "gitea" | "gitlab" | "stripe" | "public"

#WebhookTrigger: {
	type!:   "webhook"
	scheme?: #Scheme
	secret?: #Secret
	// Where a browser goes once its form is accepted.
	redirect?: #URL
	// Sites whose scripts may post to it.
	origins?: [...#URL]
	// Deliveries accepted in a minute.
	rate_per_minute?: #Items
}

#ManualTrigger: {type!: "manual"}

#Edge: {
	// An activity, or __trigger__.
	from!: string
	// An activity, or __emit__.
	to!: string
	// True or False after a condition; Each item or Done after a loop.
	label?: string
	// On an edge into __emit__: the event that this branch emits.
	emit?: string
}

// A step with no type is a model's.
#Activity: *#ModelStep | #CommandNode | #ConditionNode | #LoopNode | #HTTPNode | #WaitNode | #OperationNode | #DecideNode | #ExpertNode

#Step: {
	id!:          string
	label?:       string
	description?: string
	intent?:      string
	on_error?: {
		// Attempts in all.
		retry?:    #Attempts
		fallback?: "notify_owner" | "skip" | "abort" | "NotifyOwner" | "Skip" | "Abort"
	}
}

#ModelStep: {
	#Step
	type?:   "custom" | "research" | "email" | "notify" | "code" | "agent" | "connector" | "transform"
	prompt?: string
	steps?:  #Names
	model?:  string
	skills?: #Names
	tools?:  #Names
	// MCP connections, whose tools are loaded from the first turn.
	mcps?: #Names
	// Commands that begin with a plugin's slug. Its raw tool is loaded from the first turn.
	cmds?: #Names
	// Each must be called and succeed, or the step fails.
	requires_tools?: #Names
	requiresTools?:  #Names
	token_budget?: {max?: #Count}
	params?: [string]: _
}

#CommandNode: {
	#Step
	type!: "command"
	params!: {
		command!:      string
		timeout_secs?: #Seconds
		// A data path.
		stdin?:       string
		skill?:       string
		allow_empty?: bool
	}
}

#ConditionNode: {
	#Step
	type!: "condition"
	params!: {
		expression!: string
		mode?:       "expression" | "exists" | "contains" | "regex"
	}
}

#LoopNode: {
	#Step
	type!: "loop"
	params!: {
		// A data path to a list.
		source!:        string
		maxIterations?: #Items
		concurrency?:   #Concurrency
		batchSize?:     #Items
	}
}

#HTTPNode: {
	#Step
	type!: "http"
	params!: {
		url!:    string
		method?: "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE"
		headers?: [string]: string
		body?:         _
		timeout_secs?: #Seconds
		allow_empty?:  bool
	}
}

#WaitNode: {
	#Step
	type!: "wait"
	params!: {duration!: string | number}
}

#OperationNode: {
	#Step
	type!: "operation"
	params!: {
		operation!: string
		input?: [string]: _
		// A data path to a list: one call for each item.
		rows?:        string
		allow_empty?: bool
	}
}

#DecideNode: {
	#Step
	type!:  "decide"
	model?: string
	params!: {
		// A data path.
		state!: string
		questions!: [string]: {
			type!:         "choice" | "score"
			instructions?: string
			criteria?:     _
		}
		default?: _
	}
}

#ExpertNode: {
	#Step
	type!: "expert"
	params!: {
		// A coworker.
		expert!:      string
		task!:        string
		input?:       _
		timeout?:     string | number
		allow_empty?: bool
	}
}
