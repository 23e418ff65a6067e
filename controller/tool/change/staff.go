package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/reconcile/hire"
)

type hireArgs struct {
	Code        string `json:"code,omitempty" jsonschema:"An install code, AGNT-XXXX-XXXX, to hire from the marketplace. Leave out the rest with it."`
	Name        string `json:"name,omitempty" jsonschema:"The name of a new employee."`
	Persona     string `json:"persona,omitempty" jsonschema:"Its standing instructions: who it is, what it does and what it never does."`
	Description string `json:"description,omitempty" jsonschema:"One sentence by which coworkers know what to hand it."`
}

type employeeArgs struct {
	Remember    string `json:"remember,omitempty" jsonschema:"One instruction to add to the persona, such as: Sign every letter as Alder Studio."`
	Persona     string `json:"persona,omitempty" jsonschema:"A whole new persona, in place of the present one."`
	Description string `json:"description,omitempty" jsonschema:"A new sentence by which coworkers know what to hand it."`
	Employee    string `json:"employee,omitempty" jsonschema:"Whom to change. The default is you."`
}

type retireArgs struct {
	Employee string `json:"employee" jsonschema:"Whom to retire."`
}

func (ps Proposals) staffTools() []tool.Tool {
	return []tool.Tool{
		proposing(ps, "hire_employee", "Hire a coworker: by an install code, or a new one from a name and a persona.", hireEmployee),
		proposing(ps, "update_employee", `Change your own standing instructions or a coworker's, as for "remember that from now on". `+
			"It can't change what anyone is permitted to do.", updateEmployee),
		proposing(ps, "retire_employee", "Retire an employee. It stops working, and its memory and history stay.", retireEmployee),
	}
}

func hireEmployee(ctx context.Context, ed editor, args hireArgs) (Edit, error) {
	if args.Code != "" && args == (hireArgs{Code: args.Code}) {
		code, err := codeOf(args.Code, "AGNT")
		if err != nil {
			return Edit{}, err
		}
		return Install(ctx, ed.Version, code)
	} else if args.Code != "" || args.Name == "" || args.Persona == "" {
		return Edit{}, errors.New("give an install code alone, or else a name and a persona")
	}
	slug, err := slugOf(args.Name)
	if err != nil {
		return Edit{}, err
	} else if ed.Company.Employee(slug) != nil {
		return Edit{}, fmt.Errorf("there is an employee %q already; choose another name", slug)
	}
	change, path := newEdit("Hire %s", slug), "employees/"+slug+"/AGENT.md"
	if change.Files[path], err = edit.SetFront(nil, "name", args.Name); err != nil {
		return Edit{}, err
	}
	return change, ed.writePersona(change, path, employeeArgs{Persona: args.Persona, Description: args.Description})
}

func updateEmployee(_ context.Context, ed editor, args employeeArgs) (Edit, error) {
	e, err := ed.employee(args.Employee)
	if err != nil {
		return Edit{}, err
	} else if args.Remember == "" && args.Persona == "" && args.Description == "" {
		return Edit{}, errors.New("give one of remember, persona and description")
	}
	change := newEdit("Change the persona of %s", e.Slug)
	return change, ed.writePersona(change, e.At.File, args)
}

func retireEmployee(_ context.Context, ed editor, args retireArgs) (Edit, error) {
	if args.Employee == "" { // which elsewhere means the caller
		return Edit{}, errors.New("name the employee to retire")
	}
	e, err := ed.employee(args.Employee)
	if err != nil {
		return Edit{}, err
	}
	retired, err := hire.Retire(ed.Tree, ed.Company, e.Slug)
	return editOf("Retire "+e.Slug, retired), err
}

func (ed editor) writePersona(change Edit, path string, args employeeArgs) error {
	return ed.rewrite(change, path, func(file []byte) ([]byte, error) {
		if args.Persona != "" {
			file = edit.SetProse(file, args.Persona)
		}
		if prose, added := edit.Prose(file), strings.TrimSpace(args.Remember); added != "" && !slices.Contains(strings.Split(prose, "\n\n"), added) {
			file = edit.SetProse(file, prose+"\n\n"+added)
		}
		if args.Description == "" {
			return file, nil
		}
		return edit.SetFront(file, "description", args.Description)
	})
}
