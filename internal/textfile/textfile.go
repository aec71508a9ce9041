// Package textfile reads the small line-oriented files that users write for mpirun.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// MaxSize is the most bytes of text that a file may hold.
const MaxSize = 16 << 20

// Line is a line that is neither blank nor a comment, without the space round it.
type Line struct {
	File   string
	Number int
	Text   string
}

// Errorf returns an error that begins with the line's place.
func (l Line) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", l.File, l.Number, fmt.Errorf(format, args...))
}

// Read returns the lines of a file. Those that begin with # are comments.
func Read(path string) ([]Line, error) {
	file, err := descriptor.OpenFile(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	return Split(path, file)
}

// Split is Read for a file that is already open.
func Split(name string, r io.Reader) ([]Line, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, encoding.BOMOverride(transform.Nop)), MaxSize+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxSize>>20)
	}
	var lines []Line
	line := Line{File: name}
	for text := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		line.Number++
		line.Text = strings.TrimFunc(text, isBlank)
		if strings.ContainsRune(line.Text, 0) {
			return nil, line.Errorf("this is not text: save the file as UTF-8")
		}
		if line.Text != "" && line.Text[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// isBlank includes the byte-order mark, which cat leaves in the middle of joined files.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func unreadable(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("can't read %s: %w", path, err)
}
