package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/schema"
)

const (
	getResult = "get_result"
	maxWait   = 25 // seconds, which is less than clients wait for a reply
)

const onWaiting = `

# Pending calls
A call that waits for a person comes back at once as pending, with an id. Don't make it again: it is made once they approve. ` +
	getResult + ` gives its result, and also follows a run that send_message or run_workflow has started.`

// visit is one HTTP request of an outside agent.
type visit struct {
	*Server
	token    string
	who      auth.Identity
	protocol *mcp.Server
}

func (s *Server) newVisit(token string, who auth.Identity) *visit {
	v := &visit{Server: s, token: token, who: who}
	v.protocol = mcp.NewServer(&mcp.Implementation{Name: "charter", Title: who.Seat.Employee, Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}, Prompts: &mcp.PromptCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	v.protocol.AddPrompt(&mcp.Prompt{Name: "persona", Description: "Who " + who.Seat.Employee + " is, and how they work."},
		func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: v.persona()}}}}, nil
		})
	v.protocol.AddReceivingMiddleware(v.receive)
	return v
}

// receive answers for the tools, which the SDK isn't told of: it would refuse
// a name that isn't listed, and that is for the gate to do, on record.
func (v *visit) receive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		leave, err := v.enter(v.token) // here, since one HTTP request may hold a batch
		if err != nil {
			return nil, err
		}
		defer leave()
		switch request := request.(type) {
		case *mcp.CallToolRequest:
			return v.call(ctx, request.Params), nil
		case *mcp.SubscriptionsListenRequest:
			var stop func()
			ctx, stop = v.announce(ctx)
			defer stop()
		}
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *mcp.InitializeResult:
			result.Instructions = v.persona()
		case *mcp.DiscoverResult:
			result.Instructions = v.persona()
		case *mcp.ListToolsResult:
			result.Tools = v.tools()
		}
		return result, nil
	}
}

func (v *visit) persona() string {
	persona, _ := v.Service.Briefing(v.who)
	return persona + onWaiting
}

func (v *visit) tools() []*mcp.Tool {
	_, offered := v.Service.Briefing(v.who)
	tools := []*mcp.Tool{resultTool()}
	for _, t := range offered {
		if t.Name == getResult {
			continue
		}
		// A client refuses the whole list for one schema that doesn't say so.
		input, _ := sjson.SetBytes(t.InputSchema, "type", "object") // the path is a fixed one
		tools = append(tools, &mcp.Tool{
			Name: t.Name, Description: t.Description, InputSchema: json.RawMessage(input),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.Mark == schema.MarkRead, DestructiveHint: new(t.Mark.Gated())},
		})
	}
	return tools
}

func resultTool() *mcp.Tool {
	return &mcp.Tool{
		Name: getResult, Description: "Get the result of a call that is pending, or of a run that send_message or run_workflow has started.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false)},
		InputSchema: json.RawMessage(fmt.Sprintf(`{"type": "object", "required": ["id"], "properties": {
			"id": {"type": "string", "description": "The id of the call or the run"},
			"wait_seconds": {"type": "number", "minimum": 0, "maximum": %d, "description": "How long to wait for it to end. The default is not to wait"}}}`, maxWait)),
	}
}

func (v *visit) call(ctx context.Context, params *mcp.CallToolParamsRaw) *mcp.CallToolResult {
	var reply agent.Reply
	var err error
	if params.Name == getResult {
		reply, err = v.poll(ctx, params.Arguments)
	} else {
		reply, err = v.Service.CallTool(ctx, v.who, params.Name, params.Arguments)
	}
	if err == nil {
		return resultOf(reply)
	}
	for _, callers := range []error{service.ErrInvalid, run.ErrNotFound, run.ErrStopping, dispatch.ErrInactive, agent.ErrTooManyPending} {
		if errors.Is(err, callers) {
			return failure(err.Error())
		}
	}
	return failure(v.fault(ctx, err))
}

func (v *visit) poll(ctx context.Context, raw json.RawMessage) (agent.Reply, error) {
	var args struct {
		ID   string  `json:"id"`
		Wait float64 `json:"wait_seconds"`
	}
	if json.Unmarshal(raw, &args) != nil || args.ID == "" || args.Wait < 0 || args.Wait > maxWait {
		return agent.Reply{}, fmt.Errorf("%w: %s takes an id, and may take wait_seconds from 0 to %d", service.ErrInvalid, getResult, maxWait)
	}
	return v.Service.AwaitCall(ctx, v.who, args.ID, time.Duration(args.Wait*float64(time.Second)))
}
