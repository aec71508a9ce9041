module github.com/highball-mpi/highball

go 1.26.0

require (
	github.com/cockroachdb/datadriven v1.0.3
	github.com/ianlancetaylor/demangle v0.0.0-20260724033716-83e58baca724
	golang.org/x/sys v0.50.0
	golang.org/x/text v0.44.0
	k8s.io/utils v0.0.0-20261203222508-229abab9d2c4
	pgregory.net/rapid v1.3.0
)

require github.com/pmezard/go-difflib v1.0.0 // indirect
