package web

import (
	"bytes"
	"net/http"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/charter-controller/charter/controller/tool/page"
)

// readable returns the text of an HTML page, and anything else as it is. It
// reads tokens and builds no tree, so no nesting makes it slow.
func readable(body []byte) []byte {
	source, err := page.Text(body)
	if start := bytes.ToLower(source[:min(len(source), 1024)]); err != nil ||
		!strings.HasPrefix(http.DetectContentType(start), "text/html") && !bytes.Contains(start, []byte("<html")) {
		return body
	}
	var p prose
	for tokens := html.NewTokenizer(bytes.NewReader(source)); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			p.write(token.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			p.open(token)
		case html.EndTagToken:
			p.close(token.DataAtom)
		}
	}
	return p.text
}

// prose is a page's text so far.
type prose struct {
	text     []byte
	gap      string    // goes before the next word
	unseen   atom.Atom // the element that is being passed over
	verbatim bool
	link     string
}

func (p *prose) write(text string) {
	if p.unseen != 0 {
		return
	}
	for _, r := range text {
		if unicode.IsSpace(r) && !p.verbatim {
			p.part(" ")
			continue
		}
		if len(p.text) > 0 {
			p.text = append(p.text, p.gap...)
		}
		p.text, p.gap = append(p.text, string(r)...), ""
	}
}

// part keeps the strongest of the gaps between two words. A line's end beats all else.
func (p *prose) part(gap string) {
	if p.gap == "" || p.gap == " " || gap[0] == '\n' && (p.gap[0] != '\n' || len(gap) > len(p.gap)) {
		p.gap = gap
	}
}

func (p *prose) open(tag html.Token) {
	switch tag.DataAtom {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe:
		if p.unseen == 0 && tag.Type == html.StartTagToken {
			p.unseen = tag.DataAtom
		}
	case atom.A:
		for _, attribute := range tag.Attr {
			if attribute.Key == "href" && !strings.HasPrefix(attribute.Val, "#") && !strings.HasPrefix(attribute.Val, "javascript:") {
				p.link = attribute.Val
			}
		}
	case atom.Pre:
		p.verbatim = true
	case atom.Li:
		p.part("\n- ")
	case atom.Td, atom.Th:
		// An empty cell keeps its place, or a figure would move to another column.
		p.write(" |")
		p.part(" ")
	}
	p.block(tag.DataAtom)
}

func (p *prose) close(tag atom.Atom) {
	switch {
	case tag == p.unseen:
		p.unseen = 0
	case tag == atom.Pre:
		p.verbatim = false
	case tag == atom.A && p.link != "":
		p.write(" <" + p.link + ">")
		p.link = ""
	}
	p.block(tag)
}

func (p *prose) block(tag atom.Atom) {
	switch tag {
	case atom.Title, atom.P, atom.Pre, atom.Table, atom.Ul, atom.Ol, atom.Blockquote, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.part("\n\n")
	case atom.Br, atom.Hr, atom.Div, atom.Tr, atom.Dt, atom.Dd, atom.Option, atom.Section, atom.Article, atom.Header, atom.Footer, atom.Nav, atom.Main, atom.Aside:
		p.part("\n")
	}
}
