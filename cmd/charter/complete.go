package main

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// completionWait is how long a press of Tab waits for a controller.
const completionWait = 2 * time.Second

var (
	// nameKinds matches the placeholders in a usage line that can be completed.
	nameKinds = regexp.MustCompile(`\b(EMPLOYEE|TEAM|WORKFLOW|OPERATION|CONNECTION)\b`)
	// Names come from files that others wrote, and a shell's completion script may evaluate them.
	inertName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)
)

// completeNames has a command and those below it complete what their usage lines and flags name.
func (a *app) completeNames(cmd *cobra.Command) {
	if places := strings.Fields(cmd.Use)[1:]; nameKinds.MatchString(cmd.Use) {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			var place, employee string
			if len(args) < len(places) {
				place = places[len(args)]
			}
			if len(args) > 0 {
				employee = args[0]
			}
			return a.suggestNames(cmd.Context(), nameKinds.FindAllString(place, -1), employee, typed)
		}
	}
	// Registering fails for a flag that the command lacks, which is as it should be.
	for _, flag := range []string{"employee", "workflow", "operation"} {
		_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			employee, _ := cmd.Flags().GetString("employee")
			return a.suggestNames(cmd.Context(), []string{strings.ToUpper(flag)}, employee, typed)
		})
	}
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(strings.Fields(cmd.Annotations["formats"]), cobra.ShellCompDirectiveNoFileComp))
	for _, below := range cmd.Commands() {
		a.completeNames(below)
	}
}

// suggestNames takes names from the company that it stands in, or else from the controller of the saved login.
// Where there is neither it suggests nothing, since an error would land in the middle of the user's line.
func (a *app) suggestNames(ctx context.Context, kinds []string, employee, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(kinds) == 0 || a.dir != "" && os.Chdir(a.dir) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	byKind := namesInWorkTree(employee, slices.Contains(kinds, "WORKFLOW"))
	if byKind == nil {
		byKind = namesAtController(ctx, employee)
	}
	for _, kind := range kinds {
		names = append(names, byKind[kind]...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || !inertName.MatchString(name) })
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// namesInWorkTree reads an employee only for its workflows. A failing policy or test hides no name.
func namesInWorkTree(employee string, workflows bool) map[string][]string {
	root, err := companyRoot()
	if err != nil || !hasCompany(root) {
		return nil
	}
	company, _, err := loadSome(root, func(slug string) bool { return workflows && (employee == "" || employee == slug) })
	if err != nil || company == nil {
		return nil
	}
	names := map[string][]string{"OPERATION": slices.Collect(maps.Keys(company.Catalog.Operations))}
	folders, _ := os.ReadDir(filepath.Join(root, "employees")) // there may be none
	for _, folder := range folders {
		if folder.IsDir() {
			names["EMPLOYEE"] = append(names["EMPLOYEE"], folder.Name())
		}
	}
	for _, e := range company.Employees {
		for _, w := range e.Workflows {
			names["WORKFLOW"] = append(names["WORKFLOW"], w.Name)
		}
	}
	for _, team := range company.Teams {
		names["TEAM"] = append(names["TEAM"], team.Slug)
	}
	for _, c := range company.Connections {
		names["CONNECTION"] = append(names["CONNECTION"], c.Name)
	}
	return names
}

// namesAtController knows what `charter status` shows: the workflows, and the employees that have one.
func namesAtController(ctx context.Context, employee string) map[string][]string {
	controller, err := savedLogin()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionWait)
	defer cancel()
	status, _ := controller.Status(ctx) // one that doesn't answer has no names
	names := map[string][]string{}
	for _, w := range status.Workflows {
		if names["EMPLOYEE"] = append(names["EMPLOYEE"], w.Employee); employee == "" || employee == w.Employee {
			names["WORKFLOW"] = append(names["WORKFLOW"], w.Name)
		}
	}
	return names
}
