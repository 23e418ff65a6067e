module github.com/charter-controller/charter/bench

go 1.26.8
