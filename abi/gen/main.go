// Gen writes the bindings that follow from the tables in abi/api.
//
//	gen -c DIR    mpi.h, and the front's core.h: products of the build
//	gen -go DIR   DIR/core/entry and DIR/standard, which are committed
//	gen -doc DIR  the manual's coverage.md, likewise
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/format"
	"os"
	"path/filepath"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/abi/gentext"
)

func main() {
	cDir := flag.String("c", "", "write the generated C to `dir`")
	goDir := flag.String("go", "", "write the generated Go to `dir`")
	docDir := flag.String("doc", "", "write the generated manual to `dir`")
	flag.Parse()
	if flag.NFlag() == 0 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	gentext.ExitOn(run(*cDir, *goDir, *docDir))
}

// tables is all that the generator reads.
type tables struct {
	functions []*api.Function
	constants []api.Constant
}

type output = gentext.File

// A fileSet maps the names of generated files to what writes them.
type fileSet map[string]func(*output, tables)

var (
	cFiles  = fileSet{"mpi.h": writeHeader, "core.h": writeCoreHeader}
	goFiles = fileSet{"standard/constants_gen.go": writeGoConstants}
)

func run(cDir, goDir, docDir string) error {
	var t tables
	var err error
	if t.functions, err = api.Functions(); err != nil {
		return err
	}
	if t.constants, err = api.StandardConstants(); err != nil {
		return err
	}
	if err := checkEntries(t); err != nil {
		return err
	}
	return errors.Join(generate(cDir, cFiles, t), generate(goDir, goFiles, t), generate(goDir, entryFiles(t), t),
		generate(docDir, fileSet{"coverage.md": writeCoverage}, t))
}

func generate(dir string, files fileSet, t tables) (err error) {
	if dir == "" {
		return nil
	}
	for name, write := range files {
		var o output
		write(&o, t)
		text := o.Bytes()
		if filepath.Ext(name) == ".go" {
			if text, err = format.Source(text); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		if err := gentext.Save(filepath.Join(dir, name), text); err != nil {
			return err
		}
	}
	return nil
}
