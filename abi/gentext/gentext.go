// Package gentext has what the generators of the bindings share: the text of a file, and a main.
package gentext

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// A File is the text of one generated file.
type File struct{ bytes.Buffer }

// Line adds formatted text and a newline.
func (f *File) Line(format string, args ...any) { f.WriteString(fmt.Sprintf(format, args...) + "\n") }

// Save writes a file, and makes the folders that it needs.
func Save(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}

// Main runs a generator whose one argument is the folder to write to.
func Main(generate func(dir string) error) {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: gen DIR")
		os.Exit(2)
	}
	ExitOn(generate(os.Args[1]))
}

// ExitOn ends a generator that has failed.
func ExitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}
