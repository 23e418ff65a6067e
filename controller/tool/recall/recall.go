// Package recall is the tools with which an employee uses its memory. Whose memory
// that is comes from the caller: no argument names an employee, a person or a context.
package recall

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
)

const (
	operationRead  = "chat.memory.read"
	operationWrite = "chat.memory.write"
)

type rememberArgs struct {
	Text     string `json:"text" jsonschema:"One fact that stands on its own, in at most 2000 bytes. Never a password or a key."`
	Replaces string `json:"replaces,omitempty" jsonschema:"The id of a memory that this one corrects."`
}

type recallArgs struct {
	Query string `json:"query" jsonschema:"Words to look for. Memories with more of them come first."`
	Limit int    `json:"limit,omitempty" jsonschema:"How many to return: 10 unless given, and at most 50."`
}

type forgetArgs struct {
	ID string `json:"id" jsonschema:"The id of the memory."`
}

// note is all that an employee learns of a memory.
type note struct {
	ID      string       `json:"id"`
	Layer   memory.Layer `json:"layer"`
	Text    string       `json:"text"`
	Written time.Time    `json:"written"`
}

func shown(n memory.Note) note { return note{n.ID, n.Layer, n.Text, n.WrittenAt.Time} }

// Tools returns remember, recall and forget.
func Tools(db *store.DB) []tool.Tool {
	return []tool.Tool{
		tool.New("remember", operationWrite, "Keep a fact for later work. A rule that should always hold belongs in your persona instead.", remember),
		tool.New("recall", operationRead, "Search your memory.", func(c tool.Caller, args recallArgs) tool.Call {
			return tool.Call{Run: func(ctx context.Context) ([]byte, error) { return recall(ctx, db, viewOf(c), args) }}
		}),
		tool.New("forget", operationWrite, "Delete a memory of yours that is wrong or no longer needed.", forget),
	}
}

func viewOf(c tool.Caller) memory.View {
	return memory.ViewOf(c.Live.Company, c.Employee, c.Desk, c.Run.StartedBy)
}

func remember(c tool.Caller, args rememberArgs) tool.Call {
	return tool.Call{Unusable: memory.CheckNote(args.Text), Commit: func(tx *store.Tx) ([]byte, error) {
		n, err := viewOf(c).Remember(tx, args.Replaces, args.Text, c.Run.ID)
		if err != nil {
			return nil, err
		}
		return tool.Encode(shown(n))
	}}
}

func recall(ctx context.Context, db *store.DB, view memory.View, args recallArgs) ([]byte, error) {
	found, err := view.Search(ctx, db, args.Query, args.Limit)
	if err != nil {
		return nil, err
	}
	notes := make([]note, len(found))
	for i, n := range found {
		notes[i] = shown(n)
	}
	return tool.Encode(map[string][]note{"memories": notes})
}

func forget(c tool.Caller, args forgetArgs) tool.Call {
	return tool.Call{Commit: func(tx *store.Tx) ([]byte, error) {
		if err := viewOf(c).Forget(tx, args.ID); err != nil {
			return nil, err
		}
		return tool.Encode(map[string]string{"forgotten": args.ID})
	}}
}
