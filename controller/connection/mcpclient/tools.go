package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// listing is what a server offered, with how things stood when it was asked.
type listing struct {
	tools     map[string]json.RawMessage
	at        time.Time
	announced int64
}

// Recent returns the tools as they were listed no longer ago than age, if the
// server has promised to announce a change and has announced none. Otherwise it returns nil.
func (s *Session) Recent(age time.Duration) map[string]json.RawMessage {
	last, can := s.listed.Load(), s.peer.InitializeResult().Capabilities
	if last == nil || can == nil || can.Tools == nil || !can.Tools.ListChanged || last.announced != s.announced.Load() || time.Since(last.at) > age {
		return nil
	}
	return last.tools
}

// Tools returns each tool's whole definition, by name, if vet accepts them. An idle server that can't say loses its session.
func (s *Session) Tools(ctx context.Context, vet func(name string, definition []byte) error) (map[string]json.RawMessage, error) {
	tools, size := map[string]json.RawMessage{}, 0
	asked := &listing{tools, time.Now(), s.announced.Load()}
	err := s.exchange(ctx, answerWithin, func(ctx context.Context) error {
		for offered, err := range s.peer.Tools(ctx, nil) {
			if err != nil {
				return err
			} else if tools[offered.Name] != nil {
				return fmt.Errorf("the server has two tools named %.100q", offered.Name)
			}
			if tools[offered.Name], err = json.Marshal(offered); err != nil {
				return err
			}
			if size += len(tools[offered.Name]); size > schema.MaxFileSize {
				return fmt.Errorf("their definitions are larger than %d MiB, which is the limit", schema.MaxFileSize>>20)
			}
		}
		return nil
	})
	if err != nil {
		s.listed.Store(nil)
		err = fmt.Errorf("its tools can't be listed: %w", err)
		// A server that does one thing at a time can't answer during a call.
		if ctx.Err() == nil && s.calls.Load() == 0 {
			s.finish(err)
		}
		return nil, err
	}
	for name, definition := range tools {
		if err := vet(name, definition); err != nil {
			s.listed.Store(nil)
			return nil, err
		}
	}
	s.listed.Store(asked)
	return tools, nil
}

// Call calls a tool. Its error is tool.Uncertain unless the server itself said that the call failed.
func (s *Session) Call(ctx context.Context, name string, args json.RawMessage, limit time.Duration) ([]byte, error) {
	s.calls.Add(1)
	defer s.calls.Add(-1)
	var result *mcp.CallToolResult
	err := s.exchange(ctx, limit, func(ctx context.Context) (err error) {
		result, err = s.peer.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
		return err
	})
	if err != nil && !refused(err) {
		return nil, tool.MayHaveActed(err)
	} else if err != nil {
		return nil, err
	}
	output, err := outputOf(result)
	if result.IsError {
		return nil, errors.New(cmp.Or(string(output), "the tool failed, and didn't say why"))
	} else if result.NeedsInput() {
		return nil, errors.New("the tool asks for more input, which a call from Charter can't give")
	}
	return output, err
}

// refused tells a server's own error from one of the codes by which the SDKs report a broken transport.
func refused(err error) bool {
	var said *jsonrpc.Error
	return errors.As(err, &said) && (said.Code > -32000 || said.Code < -32005)
}

// outputOf is a result's text, or JSON if it has more than text, or none.
func outputOf(result *mcp.CallToolResult) ([]byte, error) {
	if len(result.Content) == 0 && result.StructuredContent != nil {
		return json.Marshal(result.StructuredContent)
	}
	var texts []string
	for _, content := range result.Content {
		text, ok := content.(*mcp.TextContent)
		if !ok {
			return json.Marshal(result.Content)
		}
		texts = append(texts, text.Text)
	}
	return []byte(strings.Join(texts, "\n")), nil
}
