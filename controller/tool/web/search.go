package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

const maxResults = 20

func lacksSearch(company *schema.Company) error {
	if company.Search.Name == "" {
		return errors.New("no search server is set up; add `search: {url: …}` to charter.yaml")
	}
	return nil
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"What you would type into a search engine"`
	Page  int    `json:"page,omitempty" jsonschema:"Which page of results. The default is 1"`
}

func search(c tool.Caller, args searchArgs) tool.Call {
	if err := lacksSearch(c.Live.Company); err != nil {
		return tool.Call{Unusable: err}
	} else if strings.TrimSpace(args.Query) == "" {
		return tool.Call{Unusable: errors.New("the query is empty")}
	}
	server, err := url.Parse(c.Live.Company.Search.Name)
	if err != nil {
		return tool.Call{Unusable: fmt.Errorf("`search` in charter.yaml: %w", err)}
	}
	query := server.Query()
	query.Set("q", args.Query)
	query.Set("format", "json")
	query.Set("pageno", strconv.Itoa(max(args.Page, 1)))
	server.RawQuery = query.Encode()
	// An owner has named this server, so it may be a private one. No redirect leads away from it.
	hosts := Hosts{Limited: true, Names: func(host string) bool { return host == server.Hostname() }}
	return then(Call(operationSearch, Request{Method: http.MethodGet, URL: server.String(), Timeout: toolTimeout}, hosts), results)
}

func results(body []byte) (out []byte, err error) {
	var answer struct {
		Results      []struct{ Title, URL, Content string }
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}
	if err := json.Unmarshal(body, &answer); err != nil || answer.Results == nil {
		return nil, errors.New("the search server didn't answer in SearXNG's JSON")
	} else if len(answer.Results) == 0 && len(answer.Unresponsive) > 0 {
		return nil, fmt.Errorf("nothing was found, but the search server couldn't reach %d of its engines", len(answer.Unresponsive))
	} else if len(answer.Results) == 0 {
		return []byte("Nothing was found."), nil
	}
	for _, r := range answer.Results[:min(len(answer.Results), maxResults)] {
		out = fmt.Appendf(out, "%.200s\n%.1000s\n%.400s\n\n", r.Title, r.URL, r.Content)
	}
	return out, nil
}
