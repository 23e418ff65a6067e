package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Install is the edit that installs what a code names, from the company's own marketplaces.
func Install(ctx context.Context, live reconcile.Version, text string) (Edit, error) {
	change, _, err := install(ctx, live, text)
	return change, err
}

// install also returns the name of the package. A collection has none.
func install(ctx context.Context, live reconcile.Version, text string) (change Edit, name string, err error) {
	code, _ := hire.Code(text)
	hired, err := hire.Install(ctx, hire.Request{Tree: live.Tree, Company: live.Company, What: text, OnlyCodes: true})
	change = editOf("Install "+code, hired)
	for _, step := range hired.Packages {
		if step.Code == code {
			change.Summary, name = fmt.Sprintf("Install the %s %s (%s)", step.Kind, step.Name, code), step.Name
		}
	}
	return change, name, err
}

func editOf(summary string, change hire.Change) Edit {
	notes := slices.Concat([]string{change.Summary}, change.Notes, change.Lacking)
	for _, input := range change.Missing {
		notes = append(notes, fmt.Sprintf("To set: the input %s of %s", input.Key, input.Employee))
	}
	for _, step := range change.ToConnect {
		notes = append(notes, "To connect: "+step)
	}
	return Edit{Summary: summary, Files: change.Files, Notes: notes}
}

// codeOf reads a code of one kind, so that each tool installs only what its name says.
func codeOf(text, prefix string) (string, error) {
	code, ok := hire.Code(text)
	if !ok || !strings.HasPrefix(code, prefix) {
		return "", fmt.Errorf("this takes a code of the form %s-XXXX-XXXX, not %.100q", prefix, text)
	}
	return code, nil
}

type installArgs struct {
	Code     string `json:"code" jsonschema:"Its install code, WORK-XXXX-XXXX."`
	Employee string `json:"employee,omitempty" jsonschema:"Who is to run it. The default is you."`
}

type uninstallArgs struct {
	ID string `json:"id" jsonschema:"The name that it was installed under, or its install code."`
}

// installed returns the name of the workflow package with a name or a code, if the company has it.
func installed(packages map[string]schema.LockedPackage, id string) string {
	code, _ := hire.Code(id)
	for folder, locked := range packages {
		if name, ok := strings.CutPrefix(folder, "workflows/"); ok && (name == id || code != "" && locked.Code == code) {
			return name
		}
	}
	return ""
}

func installWorkflow(ctx context.Context, ed editor, args installArgs) (Edit, error) {
	e, errEmployee := ed.employee(args.Employee)
	code, errCode := codeOf(args.Code, "WORK")
	if err := cmp.Or(errEmployee, errCode); err != nil {
		return Edit{}, err
	}
	name, change := installed(ed.Company.Packages, code), newEdit("")
	if name == "" {
		var err error
		if change, name, err = install(ctx, ed.Version, code); err != nil {
			return Edit{}, err
		}
	}
	if e.Workflow(name) != nil {
		return Edit{}, fmt.Errorf("%s has a workflow %q already", e.Slug, name)
	}
	change.Summary = fmt.Sprintf("Install the workflow %s (%s) for %s", name, code, e.Slug)
	return change, ed.rewrite(change, e.WiringAt.File, func(file []byte) ([]byte, error) {
		return edit.SetMember(file, []byte(`{"trigger": {"type": "manual"}, "ref": `+string(encode(name))+`}`), "workflows", name)
	})
}

func uninstallWorkflow(_ context.Context, ed editor, args uninstallArgs) (Edit, error) {
	name := installed(ed.Company.Packages, args.ID)
	if name == "" {
		return Edit{}, fmt.Errorf("no workflow was installed as %.100q; delete_workflow removes one that was written here", args.ID)
	}
	change, folder, lock := newEdit("Uninstall the workflow %s", name), path.Join("workflows", name), maps.Clone(ed.Company.Packages)
	files, err := source.Leaves(ed.Tree, folder)
	if err != nil {
		return Edit{}, err
	}
	for file := range files {
		change.Files[path.Join(folder, file)] = nil
	}
	delete(lock, folder)
	if change.Files[schema.LockFile], err = schema.EncodeLock(lock); err != nil {
		return Edit{}, err
	}
	for _, e := range ed.Company.Employees {
		wiring, err := ed.ReadFile(e.WiringAt.File)
		if err != nil {
			return Edit{}, err
		}
		for workflow, binding := range gjson.GetBytes(wiring, "workflows").ForEach {
			ref, _, _ := strings.Cut(strings.TrimPrefix(binding.Get("ref").Str, "@"), "@") // without its range
			if installed(ed.Company.Packages, path.Base(ref)) != name {
				continue
			} else if err := ed.unbind(change, e, workflow.Str); err != nil {
				return Edit{}, err
			}
		}
	}
	return change, nil
}
