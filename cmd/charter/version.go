package main

import (
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/store"
)

// release is what `charter version` reports.
type release struct {
	Version     string `json:"version"`
	StoreFormat int    `json:"store_format"`
	Go          string `json:"go"`
	Platform    string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	return a.reports(command("version", "Print this program's version, and the newest format of store that it knows", 0, 0, func(context.Context, []string) error {
		r := release{metrics.Version(), store.Format(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		return report(a, r, func() { a.printf("charter %s (store format %d, %s, %s)\n", r.Version, r.StoreFormat, r.Go, r.Platform) })
	}))
}
