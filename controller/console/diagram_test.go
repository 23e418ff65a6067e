package console

import (
	"image"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func diagramOf(boxes int, arrows [][2]int) *diagram {
	d := &diagram{}
	for i := range boxes {
		d.add(box{id: strconv.Itoa(i)})
	}
	for _, a := range arrows {
		d.link(strconv.Itoa(a[0]), strconv.Itoa(a[1]), "label")
	}
	return d.laidOut()
}

func TestBoxesKeepApartAndArrowsLeadOnward(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		boxes, rings := rapid.IntRange(1, 16).Draw(t, "boxes"), rapid.Bool().Draw(t, "rings")
		var arrows [][2]int
		for _, ends := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, boxes-1), 2, 2), 0, 24).Draw(t, "arrows") {
			if rings || ends[0] > ends[1] {
				arrows = append(arrows, [2]int(ends))
			}
		}
		d := diagramOf(boxes, arrows)
		whole := image.Rect(0, 0, d.Width, d.Height)
		area := func(b *box) image.Rectangle { return image.Rect(b.X, b.Y, b.X+boxWidth, b.Y+boxHeight) }
		for i, b := range d.Boxes {
			if !area(b).In(whole) {
				t.Fatalf("%v is outside %v", area(b), whole)
			}
			for _, other := range d.Boxes[:i] {
				if area(b).Overlaps(area(other)) {
					t.Fatalf("%v overlaps %v", area(b), area(other))
				}
			}
		}
		for _, a := range d.Arrows {
			if !image.Pt(a.X, a.Y).In(whole) || !rings && a.to.row <= a.from.row {
				t.Fatalf("%+v leads from row %d to %d, in %v", a, a.from.row, a.to.row, whole)
			}
		}
	})
}

func TestAChainGoesDownAndAWideFanGoesAcross(t *testing.T) {
	if chain := diagramOf(3, [][2]int{{0, 1}, {1, 2}}); chain.Boxes[0].X != chain.Boxes[2].X || chain.Width != boxWidth+2*margin {
		t.Errorf("a chain is %d wide", chain.Width)
	}
	var spokes [][2]int
	for i := range 12 {
		spokes = append(spokes, [2]int{0, i + 1}, [2]int{i + 1, 13})
	}
	if fan := diagramOf(14, spokes); fan.Width > pageWidth || fan.Boxes[0].X >= fan.Boxes[13].X {
		t.Errorf("a fan is %d wide", fan.Width)
	}
}

func TestLabelsInOnePlaceMoveALineUpAndDown(t *testing.T) {
	for y := 20; y < 34; y++ { // wherever the lines fall
		d := &diagram{Arrows: []arrow{{Label: "True", Y: y}, {Y: y}, {Label: "False", Y: y + 1}, {Label: "Done", Y: y}, {Label: "True", X: 500, Y: y}}}
		d.partLabels()
		for i, shift := range []int{0, 0, 15, -14, 0} {
			if got := d.Arrows[i].Y - y; got != shift {
				t.Errorf("from %d, label %d moved by %d, not %d", y, i, got, shift)
			}
		}
	}
}
