package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

func (a *app) marketCommand() *cobra.Command {
	var query market.Query
	cmd := command("market [WORDS...]", "List what can be hired, by department, or search it", 0, 20, func(ctx context.Context, args []string) error {
		query.Words = strings.Join(args, " ")
		company, err := companyIfAny()
		if err != nil {
			return err
		}
		offers, err := hire.Search(ctx, company, query)
		if offers == nil {
			return usageError{err}
		}
		return errors.Join(err, report(a, offers, func() { a.printOffers(offers) }))
	})
	cmd.Flags().StringVar(&query.Department, "department", "", "only those of one `DEPARTMENT`, such as sales")
	return a.reports(cmd)
}

// companyIfAny is nil outside a company, where there is only Charter's own marketplace.
func companyIfAny() (*schema.Company, error) {
	root, outside := companyRoot()
	if outside != nil || !hasCompany(root) {
		return nil, nil //nolint:nilerr // to be outside a company is no fault here
	}
	company, found, err := loadSome(root, noOne)
	// The marketplaces are in charter.yaml, so only its errors, or the whole repository's, could hide one.
	found = slices.DeleteFunc(found.Errors(), func(d schema.Diagnostic) bool { return company != nil && !strings.HasPrefix(d.File, "charter.y") })
	if err == nil && len(found) > 0 {
		err = &revision.Invalid{Diagnostics: found}
	}
	return company, err
}

func (a *app) printOffers(offers []market.Offer) {
	if len(offers) == 0 {
		a.printf("No package matches.\n")
		return
	}
	rows := [][]string{{"DEPARTMENT", "CODE", "KIND", "NAME", "VERSION", "FROM", "DESCRIPTION"}}
	for _, o := range offers {
		rows = append(rows, []string{o.Department, o.Code, o.Kind, o.Name, o.Version, o.Marketplace, o.Description})
	}
	a.table(rows)
	a.printf("To install one: charter hire CODE\n")
}

func (a *app) publishCommand() *cobra.Command {
	var into, department string
	cmd := command("publish PATH --to DIR", "Check a package, and add it to a marketplace with a code", 1, 1, func(_ context.Context, args []string) error {
		p, err := market.ReadFolder(args[0])
		if err != nil {
			return err
		} else if err := os.MkdirAll(into, 0o755); err != nil {
			return err
		}
		turn, err := takeTurn(into)
		if err != nil {
			return err
		}
		defer turn.Close()
		published, err := market.Publish(p, into, department)
		if err != nil {
			return err
		} else if err := source.WriteFiles(into, published.Files); err != nil {
			return err
		}
		result := struct {
			schema.Listing
			Warnings []string `json:"warnings"`
		}{published.Listing, append([]string{}, published.Warnings...)}
		return report(a, result, func() {
			a.printList("Warnings:", result.Warnings)
			a.printf("Published %s %s as %s. Commit and push %s to offer it.\n", p.String(), result.Version, result.Code, into)
		})
	})
	cmd.Flags().StringVar(&into, "to", "", "the marketplace's work tree, `DIR`; an index is begun if it has none")
	cmd.Flags().StringVar(&department, "department", "", "the `DEPARTMENT` to list it under (default its manifest's first)")
	_ = cmd.MarkFlagRequired("to") // the flag is there
	return a.reports(cmd)
}
