package toolbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// barred says why the run's step or scope rules a tool out. A scope is read from
// the run's own revision and from the live one, so a push can only narrow it.
func (k Kit) barred(live reconcile.Version, t tool.Tool) string {
	if t.Name == FindTools || t.Name == ReadResult { // they reach nothing that the run hasn't got
		return ""
	} else if k.Only != nil && !Among(k.Only, t) {
		return "it is not among the tools of the step"
	}
	for _, in := range []reconcile.Version{k.Began, live} {
		if e := in.Company.Employee(k.Run.Employee); e != nil && k.Scope != "" {
			if scope, declared := e.Scopes[k.Scope]; !declared {
				return fmt.Sprintf("the scope %s is no longer in %s", k.Scope, e.WiringAt.File)
			} else if !k.inScope(live.Company, scope, t) {
				return fmt.Sprintf("it is outside the scope %s in %s", k.Scope, e.WiringAt.File)
			}
		}
	}
	return ""
}

func (k Kit) inScope(company *schema.Company, scope schema.Scope, t tool.Tool) bool {
	if Among(scope.Tools, t) || len(scope.Skills) > 0 && strings.HasPrefix(t.Operation, "chat.skill.") {
		return true
	}
	var listed, unlisted bool
	for _, provider := range company.Providers(k.Run.Employee, t.Operation, k.Connections.Stage) {
		if provider.Plugin != nil && scope.Plugins != nil {
			named := slices.ContainsFunc(scope.Plugins, func(name string) bool { return company.ShortName(name) == provider.Plugin.Slug })
			listed, unlisted = listed || named, unlisted || !named
		}
	}
	return !unlisted && (listed || scope.Tools == nil)
}

// Skills returns those that the run may use: the company's and its employee's own, or its scope's.
func (k Kit) Skills() map[string]*schema.Skill {
	company := k.Began.Company
	e := company.Employee(k.Run.Employee)
	if e == nil {
		return nil
	}
	named := e.Scopes[k.Scope].Skills
	if named == nil && len(e.OwnSkills) == 0 {
		return company.Skills
	}
	skills := map[string]*schema.Skill{}
	if named == nil {
		maps.Copy(skills, company.Skills)
		maps.Copy(skills, e.OwnSkills)
	}
	for _, name := range named {
		if skill := company.Skill(e, name); skill != nil {
			skills[skill.Name] = skill
		}
	}
	return skills
}
