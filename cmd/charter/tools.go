package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/schema"
)

func (a *app) toolsCommand() *cobra.Command {
	var stage string
	cmd := command("tools EMPLOYEE", "List the tools that an employee's plugins, servers and apps give it", 1, 1, func(ctx context.Context, args []string) error {
		built, err := a.buildFor(ctx, args[0], "")
		if err != nil {
			return err
		}
		type listed struct {
			connection.Tool
			Verdict string `json:"verdict"`
		}
		tools, rows := []listed{}, [][]string{{"TOOL", "OPERATION", "VERDICT", "VIA", "ARGUMENTS"}}
		for _, t := range connection.Tools(built, args[0], stage) {
			verdict := built.Grants.Grant(args[0], t.Operation).Within.Verdict.String()
			tools = append(tools, listed{t, verdict})
			rows = append(rows, []string{t.Name, t.Operation, verdict, strings.Join(t.Via, ", "), signature(gjson.ParseBytes(t.InputSchema))})
		}
		return report(a, tools, func() {
			if len(tools) == 0 {
				a.printf("%s has no tool from a plugin, a server or an app in stage %s.\n", args[0], stage)
			} else {
				a.table(rows)
			}
		})
	})
	cmd.Flags().StringVar(&stage, "stage", schema.StageProduction, "use the connections of this `STAGE`")
	return a.reports(cmd)
}

// signature lists a schema's fields, with ? after those that may be left out.
func signature(input gjson.Result) string {
	required := map[string]bool{}
	for _, name := range input.Get("required").Array() {
		required[name.Str] = true
	}
	var fields []string
	for name := range input.Get("properties").ForEach {
		if required[name.Str] {
			fields = append(fields, name.Str)
		} else {
			fields = append(fields, name.Str+"?")
		}
	}
	return strings.Join(fields, " ")
}
