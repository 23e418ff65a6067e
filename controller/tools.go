package controller

import (
	"slices"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/change"
	"github.com/charter-controller/charter/controller/tool/contacts"
	"github.com/charter-controller/charter/controller/tool/coworker"
	"github.com/charter-controller/charter/controller/tool/desktop"
	"github.com/charter-controller/charter/controller/tool/file"
	"github.com/charter-controller/charter/controller/tool/kb"
	"github.com/charter-controller/charter/controller/tool/media"
	"github.com/charter-controller/charter/controller/tool/recall"
	"github.com/charter-controller/charter/controller/tool/routine"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/controller/tool/skill"
	"github.com/charter-controller/charter/controller/tool/system"
	"github.com/charter-controller/charter/controller/tool/web"
	"github.com/charter-controller/charter/controller/toolbox"
)

// builtinTools is every family. An `operation` node gets the first tool of its operation.
func (c *Controller) builtinTools(sh shell.Shell) []tool.Tool {
	secrets := c.Gate.Secrets
	return slices.Concat(
		coworker.Tools(c.DB, c.Dispatcher), recall.Tools(c.DB), skill.Tools(sh), routine.Tools(c.DB, c.Dispatcher), change.Tools(c.DB, c.Reconciler),
		file.Tools(c.layout, secrets), shell.Tools(sh), web.Tools(), contacts.Tools(c.DB), kb.Tools(c.DB),
		media.Tools(c.layout, secrets), system.Tools(sh.Sandbox), desktop.Tools(), toolbox.Readers(c.DB),
	)
}
