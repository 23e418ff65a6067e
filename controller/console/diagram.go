package console

import (
	"cmp"
	"fmt"
	"image"
	"slices"
)

// The measures of a diagram, in pixels.
const (
	boxWidth, boxHeight = 176, 48
	pageWidth           = 860 // what a desktop shows without scrolling
	margin              = 8
	detour              = 60 // how far an arrow swings out, to pass a row
	boxLetters          = 23
)

// A course is the way that a diagram runs. It is laid out as if downward, and turned afterwards.
type course struct {
	breadth, depth int // of a box
	beside, onward int // the gaps
	turned         bool
}

var (
	downward = course{boxWidth, boxHeight, 20, 52, false}
	across   = course{boxHeight, boxWidth, 12, 120, true}
)

func (c course) turn(x, y int) (int, int) {
	if c.turned {
		return y, x
	}
	return x, y
}

// diagram is boxes in rows, with arrows that lead to a later row wherever they can.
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

// NearlyFits is true of a diagram that can be shrunk to the page and still be read.
func (d *diagram) NearlyFits() bool { return d.Width < pageWidth*4/3 }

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
	var most int
	for _, row := range rows {
		most = max(most, len(row))
	}
	c := downward
	if width := most * (c.breadth + c.beside); width > pageWidth && len(rows)*(across.depth+across.onward)-across.onward < width {
		c = across
	}
	stride := c.breadth + c.beside
	for i, row := range rows {
		slices.SortStableFunc(row, func(a, b *box) int { return cmp.Compare(a.pull(), b.pull()) })
		for j, b := range row {
			b.X, b.Y = margin+(most-len(row))*stride/2+j*stride, margin+i*(c.depth+c.onward)
		}
	}
	breadth := most*stride - c.beside + 2*margin
	for i := range d.Arrows {
		breadth = max(breadth, d.Arrows[i].route(c)+margin)
	}
	d.partLabels()
	for _, b := range d.Boxes {
		b.X, b.Y = c.turn(b.X, b.Y)
	}
	d.Width, d.Height = c.turn(breadth, len(rows)*(c.depth+c.onward)-c.onward+2*margin)
	return d
}

// partLabels moves a label a line up or down, if that takes it off an earlier one.
func (d *diagram) partLabels() {
	const line = 14
	taken := map[int][]image.Rectangle{} // by the line of their top, so that a label is held only against those near it
	for i := range d.Arrows {
		a := &d.Arrows[i]
		for _, shift := range []int{0, -line, line} {
			area := image.Rect(a.X-3*len(a.Label), a.Y+shift, a.X+3*len(a.Label), a.Y+shift+line)
			overlaps := func(at int) bool { return slices.ContainsFunc(taken[at], area.Overlaps) }
			if at := area.Min.Y / line; !area.Empty() && !overlaps(at-1) && !overlaps(at) && !overlaps(at+1) {
				a.Y, taken[at] = a.Y+shift, append(taken[at], area)
				break
			}
		}
	}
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

// route returns how far to the side the arrow goes.
func (a *arrow) route(c course) (side int) {
	curve := func(points ...[2]int) {
		var turned []any
		for _, p := range points {
			x, y := c.turn(p[0], p[1])
			turned = append(turned, x, y)
		}
		a.Path = fmt.Sprintf("M%d %dC%d %d %d %d %d %d", turned...)
	}
	if rows := a.to.row - a.from.row; rows == 1 || rows == -1 {
		x1, y1, x2, y2 := a.from.X+c.breadth/2, a.from.Y+c.depth, a.to.X+c.breadth/2, a.to.Y
		if rows == -1 { // beside the arrow that it may answer
			x1, y1, x2, y2 = x1-c.breadth/4, a.from.Y, x2-c.breadth/4, a.to.Y+c.depth
		}
		half := (y1 + y2) / 2
		curve([2]int{x1, y1}, [2]int{x1, half}, [2]int{x2, half}, [2]int{x2, y2})
		a.X, a.Y = c.turn((x1+x2)/2, half)
		return 0
	}
	x1, y1, x2, y2 := a.from.X+c.breadth, a.from.Y+c.depth/2, a.to.X+c.breadth, a.to.Y+c.depth/2
	out := max(x1, x2) + detour
	curve([2]int{x1, y1}, [2]int{out, y1}, [2]int{out, y2}, [2]int{x2, y2})
	side = (x1 + x2 + 6*out) / 8
	a.X, a.Y = c.turn(side, (y1+y2)/2)
	return max(out, side+4*len(a.Label))
}
