package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/schema"
)

func (a *app) schemaCommand() *cobra.Command {
	var dir string
	cmd := command("schema [NAME]", "Print a file format as JSON Schema, for editors, or list the formats", 0, 1, func(_ context.Context, args []string) error {
		formats, names := schema.Formats(), []string{}
		rows := [][]string{{"NAME", "FOR"}}
		for _, format := range formats {
			names, rows = append(names, format.Name), append(rows, []string{format.Name, format.Files})
		}
		if i := slices.Index(names, args[0]); i >= 0 {
			formats = formats[i : i+1]
		} else if args[0] != "" {
			return usagef("there is no format %q%s", args[0], schema.DidYouMean(args[0], slices.Values(names)))
		} else if dir == "" {
			a.table(rows)
			return nil
		}
		for _, format := range formats {
			if err := a.writeSchema(format, dir); err != nil {
				return err
			}
		}
		return nil
	})
	cmd.Flags().StringVar(&dir, "out", "", "write each as NAME.schema.json in `DIR`")
	return cmd
}

func (a *app) writeSchema(format *schema.Format, dir string) error {
	document, err := format.JSONSchema()
	if err != nil {
		return err
	} else if dir == "" {
		_, err = a.out.Write(document)
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(dir, format.Name+".schema.json")
	fmt.Fprintln(a.out, path)
	return os.WriteFile(path, document, 0o644)
}
