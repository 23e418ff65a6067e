package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/schema"
)

func (a *app) pinCommand() *cobra.Command {
	return online("pin [CONNECTION]", "Write the MCP servers' tool definitions to pins/, for you to commit", 0, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		root, err := companyRoot()
		if err != nil {
			return err
		}
		status, err := controller.Status(ctx)
		if err != nil {
			return err
		} else if err := checkSameCompany(root, status.Head); err != nil {
			return err
		} else if args[0] != "" {
			return a.pin(ctx, controller, root, args[0])
		}
		servers := slices.DeleteFunc(status.Connections, func(c client.Connection) bool { return c.Kind != string(schema.ConnectionMCP) })
		if len(servers) == 0 {
			a.printf("No MCP connection is live, so there is nothing to pin.\n")
		}
		for _, server := range servers {
			err = errors.Join(err, a.pin(ctx, controller, root, server.Name))
		}
		return err
	})
}

func (a *app) pin(ctx context.Context, controller *client.Client, root, name string) error {
	offered, err := controller.Offered(ctx, name)
	if err != nil {
		return err
	}
	path := filepath.Join("pins", name+".json")
	var before client.Pins
	old, _ := os.ReadFile(filepath.Join(root, path))
	_ = json.Unmarshal(old, &before) // if there are none that can be read, every tool is new
	var content bytes.Buffer
	if err := writeJSON(&content, offered); err != nil {
		return err
	} else if bytes.Equal(content.Bytes(), old) {
		a.printf("%s is up to date.\n", path)
		return nil
	} else if err := writeInto(root, path, content.Bytes()); err != nil {
		return err
	}
	a.printf("Wrote %s, with %s. Read it, since a model will, and commit it.\n", path, plural(len(offered.Tools), "tool"))
	for _, tool := range slices.Sorted(maps.Keys(offered.Tools)) {
		if before.Tools[tool] == nil {
			a.printf("  %s: new\n", tool)
		} else if differences := connection.Differences(before.Tools[tool], offered.Tools[tool]); len(differences) > 0 {
			a.printf("  %s: changed\n", tool)
			a.printDifferences(differences)
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(before.Tools)) {
		if offered.Tools[tool] == nil {
			a.printf("  %s: gone\n", tool)
		}
	}
	return nil
}

func (a *app) printDifferences(differences []string) {
	for _, difference := range differences {
		a.printf("    %s\n", difference)
	}
}
