package console

import (
	"cmp"
	"fmt"
	"slices"
)

// The measures of a diagram, in pixels.
const (
	boxWidth, boxHeight = 176, 48
	gapX, gapY          = 20, 52
	margin              = 8
	detour              = 60 // how far an arrow swings out, to pass a row
	boxLetters          = 23
)

// diagram is boxes in rows, with arrows that lead down wherever they can.
type diagram struct {
	Boxes         []*box
	Arrows        []arrow
	Width, Height int

	byID map[string]*box
}

type box struct {
	Kind, Label, Detail, Link string
	X, Y                      int

	id       string
	row      int
	from, to []*box
}

type arrow struct {
	Label, Path string
	X, Y        int // of the label

	from, to *box
}

func (b *box) Width() int  { return boxWidth }
func (b *box) Height() int { return boxHeight }
func (b *box) Middle() int { return boxWidth / 2 }

// Fitted cuts a text to the width of a box. The whole is in its tooltip.
func (b *box) Fitted(text string) string {
	if letters := []rune(text); len(letters) > boxLetters {
		return string(letters[:boxLetters-1]) + "…"
	}
	return text
}

func (d *diagram) has(id string) bool { return d.byID[id] != nil }

// add keeps the first box of each id.
func (d *diagram) add(b box) (id string) {
	if d.byID == nil {
		d.byID = map[string]*box{}
	}
	if !d.has(b.id) {
		d.Boxes, d.byID[b.id] = append(d.Boxes, &b), &b
	}
	return b.id
}

// link keeps the first arrow between two boxes.
func (d *diagram) link(fromID, toID, label string) {
	if from, to := d.byID[fromID], d.byID[toID]; from != nil && to != nil && from != to && !slices.Contains(from.to, to) {
		from.to, to.from = append(from.to, to), append(to.from, from)
		d.Arrows = append(d.Arrows, arrow{Label: label, from: from, to: to})
	}
}

// laidOut puts each box in the row below all that lead to it, and near them.
func (d *diagram) laidOut() *diagram {
	var rows [][]*box
	for _, b := range d.inOrder() {
		for b.row >= len(rows) {
			rows = append(rows, nil)
		}
		rows[b.row] = append(rows[b.row], b)
	}
	for _, row := range rows {
		d.Width = max(d.Width, len(row)*(boxWidth+gapX)-gapX)
	}
	for i, row := range rows {
		slices.SortStableFunc(row, func(a, b *box) int { return cmp.Compare(a.pull(), b.pull()) })
		left := margin + (d.Width-len(row)*(boxWidth+gapX)+gapX)/2
		for j, b := range row {
			b.X, b.Y = left+j*(boxWidth+gapX), margin+i*(boxHeight+gapY)
		}
	}
	d.Width, d.Height = d.Width+2*margin, len(rows)*(boxHeight+gapY)-gapY+2*margin
	for i := range d.Arrows {
		d.Width = max(d.Width, d.Arrows[i].route()+margin)
	}
	return d
}

// inOrder gives each box its row. An arrow that closes a ring is left to lead upward.
func (d *diagram) inOrder() (order []*box) {
	seen := map[*box]bool{}
	var visit func(*box)
	visit = func(b *box) {
		if !seen[b] {
			seen[b] = true
			for _, next := range slices.Backward(b.to) {
				visit(next)
			}
			order = append(order, b)
		}
	}
	for _, b := range d.Boxes {
		visit(b)
	}
	slices.Reverse(order)
	placed := map[*box]bool{}
	for _, b := range order {
		for _, before := range b.from {
			if placed[before] {
				b.row = max(b.row, before.row+1)
			}
		}
		placed[b] = true
	}
	// Where work enters stands just above where it goes.
	for _, b := range order {
		if len(b.from) == 0 && len(b.to) > 0 {
			b.row = slices.MinFunc(b.to, func(x, y *box) int { return cmp.Compare(x.row, y.row) }).row - 1
		}
	}
	return order
}

// pull is the mean place of the boxes above that lead to one.
func (b *box) pull() (sum int) {
	for _, before := range b.from {
		sum += before.X
	}
	return sum / max(len(b.from), 1)
}

// route returns how far to the right the arrow goes.
func (a *arrow) route() int {
	if a.to.row == a.from.row+1 {
		x1, y1, x2, y2 := a.from.X+boxWidth/2, a.from.Y+boxHeight, a.to.X+boxWidth/2, a.to.Y
		a.X, a.Y = (x1+x2)/2, (y1+y2)/2
		a.Path = fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1, a.Y, x2, a.Y, x2, y2)
		return a.X
	}
	x1, y1, x2, y2 := a.from.X+boxWidth, a.from.Y+boxHeight/2, a.to.X+boxWidth, a.to.Y+boxHeight/2
	out := max(x1, x2) + detour
	a.X, a.Y = (x1+x2+6*out)/8, (y1+y2)/2
	a.Path = fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, out, y1, out, y2, x2, y2)
	return a.X + 4*len(a.Label)
}
