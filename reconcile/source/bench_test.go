package source

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

func BenchmarkSnapshot(b *testing.B) {
	c := clone{b, b.TempDir()}
	c.write(company(1000))
	for b.Loop() {
		must(Snapshot(os.DirFS(c.dir)))
	}
}

func BenchmarkColdReadOf30000Files(b *testing.B) {
	r := newRepo(b)
	commit := commitTo(r, "", company(10_000))
	for b.Loop() {
		contents(must(newObjects("", r.disk.dirs...).Tree(commit)))
	}
}

// BenchmarkPush sends each commit both ways in turn, so that both meet the same load.
func BenchmarkPush(b *testing.B) {
	r, c, plain := newRepo(b), newClone(b), clone{b, b.TempDir()}
	plain.git("init", "--bare")
	targets := []string{plain.dir, host(b, r, func(_ context.Context, push *Push) error {
		must(push.Objects.Tree(push.New))
		return push.Accept()
	})}
	c.commit(company(1000))
	for _, target := range targets {
		c.git("push", target, "main")
	}
	var spent [2]time.Duration
	for i := 0; b.Loop(); i++ {
		c.commit(files{"employees/e00500/controls.yaml": fmt.Sprint(i)})
		for i, target := range targets {
			start := time.Now()
			c.git("push", target, "main")
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(spent[0].Seconds()*1000/float64(b.N), "plain-ms")
	b.ReportMetric(spent[1].Seconds()*1000/float64(b.N), "hosted-ms")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "times-plain")
}

func BenchmarkBlobs(b *testing.B) {
	for _, length := range []int{1000, 10_000} {
		r, d := newRepo(b), newDraft()
		var history []string
		for i := range length {
			signoff := newEntry("a.signoff", modeFile, d.add(plumbing.BlobObject, fmt.Append(nil, i)))
			root := d.folderOf(newEntry("signoffs", modeFolder, d.folderOf(signoff)))
			history = append(history, forge(d, root, i, history[max(i-1, 0):]...))
		}
		check(writePack(r.dir, d.added))
		b.Run(fmt.Sprint("all of ", length), func(b *testing.B) {
			for b.Loop() {
				must(newObjects("", r.disk.dirs...).Blobs(bg, "signoffs", history[length-1], ""))
			}
		})
		b.Run(fmt.Sprint("last of ", length), func(b *testing.B) {
			for b.Loop() {
				must(r.Blobs(bg, "signoffs", history[length-1], history[length-2]))
			}
		})
	}
}
