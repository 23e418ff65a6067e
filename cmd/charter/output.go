package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
)

// reports gives a command --format, with any formats of its own.
func (a *app) reports(cmd *cobra.Command, own ...string) *cobra.Command {
	formats := append([]string{"text", "json", "yaml"}, own...)
	cmd.Annotations = map[string]string{"formats": strings.Join(formats, " ")}
	cmd.Flags().StringVar(&a.format, "format", "text", schema.ListOf(formats, "or"))
	return cmd
}

func (a *app) checkFormat(cmd *cobra.Command) error {
	if formats := strings.Fields(cmd.Annotations["formats"]); len(formats) > 0 && !slices.Contains(formats, a.format) {
		return fmt.Errorf("--format must be %s, not %q", schema.ListOf(formats, "or"), a.format)
	}
	return nil
}

// report prints a value as JSON or YAML, or calls text for any other format.
func report[T any](a *app, value T, text func()) error {
	switch a.format {
	case "json":
		return writeJSON(a.out, value)
	case "yaml":
		encoded, err := yaml.Marshal(value)
		if err == nil {
			_, err = a.out.Write(encoded)
		}
		return err
	}
	text()
	return nil
}

func writeJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printf keeps text that came from files, mail or programs from steering the terminal.
func (a *app) printf(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = plan.Plain(text)
		}
	}
	fmt.Fprintf(a.out, format, args...)
}

func printable(text string) string { return plan.PlainLines(text) }

func (a *app) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = plan.Plain(cell)
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	w.Flush()
	out := bufio.NewWriter(a.out)
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	out.Flush()
}

func printDiagnostics(out io.Writer, found schema.Diagnostics) {
	var lines strings.Builder
	for _, d := range found {
		lines.WriteString(plan.Plain(d.String()) + "\n")
	}
	fmt.Fprint(out, lines.String())
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (a *app) atTerminal() bool {
	file, ok := a.in.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
