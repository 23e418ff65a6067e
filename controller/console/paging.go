package console

import (
	"fmt"
	"net/url"
	"strconv"
)

// pageSize is how many rows a list shows at once.
const pageSize = 50

// paging is the links under a list.
type paging struct{ Earlier, Place, Later string }

// with returns the visit's address with one parameter changed.
func (v *visit) with(name, value string) string {
	query := v.URL.Query()
	query.Set(name, value)
	return (&url.URL{Path: v.URL.Path, RawQuery: query.Encode()}).String()
}

func (v *visit) number(name string) int64 {
	n, _ := strconv.ParseInt(v.FormValue(name), 10, 0) // anything else is the start of the list
	return max(n, 0)
}

// pageOf returns the part of a list that the visit asks for.
func pageOf[T any](v *visit, all []T) ([]T, paging) { return partOf(v, "from", all) }

// partOf is pageOf for a list whose start is in another parameter.
func partOf[T any](v *visit, parameter string, all []T) (part []T, links paging) {
	from := min(int(v.number(parameter)), len(all))
	to := min(from+pageSize, len(all))
	if from > 0 {
		links.Earlier = v.with(parameter, strconv.Itoa(max(from-pageSize, 0)))
	}
	if to < len(all) {
		links.Later = v.with(parameter, strconv.Itoa(to))
	}
	links.Place = fmt.Sprintf("%d to %d of %d", from+1, to, len(all))
	return all[from:to], links
}
