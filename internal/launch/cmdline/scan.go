package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/highball-mpi/highball/internal/launch/placement"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/textfile"
)

// A use is one occurrence of an option.
type use struct {
	option
	word    string // as it was typed
	values  []string
	program int    // -1 for all
	where   string // "FILE:LINE: " if it comes from one
}

func (u use) is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(u.names, name) })
}

var errNoProgram = errors.New("no program to run (see mpirun --help)")

// scan finds the programs, and the options of each.
func (c *Command) scan(args []string) ([]use, error) {
	table := options()
	uses, rest, err := scanOptions(table, args)
	if err != nil {
		return nil, err
	}
	c.Help = slices.ContainsFunc(uses, func(u use) bool { return u.is("help") })
	c.Version = slices.ContainsFunc(uses, func(u use) bool { return u.is("version") })
	if c.Help || c.Version {
		return nil, nil
	}
	app := slices.IndexFunc(uses, func(u use) bool { return u.is("app") })
	if app < 0 {
		return c.scanPrograms(table, args, "")
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("%s names the programs, so %q can't be run as well", uses[app].word, rest[0])
	}
	lines, err := textfile.Read(uses[app].values[0])
	if err != nil {
		return nil, err
	}
	more, err := c.scanAppFile(table, lines)
	if err == nil && len(c.Programs) == 0 {
		err = fmt.Errorf("%s names no program; expected lines of %s", uses[app].values[0], appFileForm)
	}
	return append(slices.Delete(uses, app, app+1), more...), err
}

const appFileForm = "[OPTION...] PROGRAM [ARGUMENT...]"

func (c *Command) scanAppFile(table []option, lines []textfile.Line) (uses []use, err error) {
	for _, line := range lines {
		words, err := splitLine(line.Text)
		if err == nil && len(words) > 0 {
			var more []use
			more, err = c.scanPrograms(table, words, place(line))
			uses = append(uses, more...)
		}
		if errors.Is(err, errNoProgram) {
			return nil, line.Errorf("no program to run; expected %s", appFileForm)
		} else if err != nil {
			return nil, line.Errorf("%w", err)
		}
	}
	return uses, nil
}

func place(line textfile.Line) string { return fmt.Sprintf("%s:%d: ", line.File, line.Number) }

func (c *Command) scanPrograms(table []option, args []string, where string) (all []use, err error) {
	for {
		uses, rest, err := scanOptions(table, args)
		if err != nil {
			return nil, err
		}
		for _, u := range uses {
			u.program, u.where = len(c.Programs), where
			all = append(all, u)
		}
		end := slices.Index(rest, ":")
		switch {
		case len(rest) == 0 || end == 0:
			return nil, errNoProgram
		case len(c.Programs) == placement.MaxRanks:
			return nil, fmt.Errorf("a job can have at most %d ranks", placement.MaxRanks)
		case end < 0:
			c.Programs = append(c.Programs, Program{Argv: rest})
			return all, nil
		}
		c.Programs, args = append(c.Programs, Program{Argv: rest[:end]}), rest[end+1:]
	}
}

// scanOptions returns the options at the front of args, and what follows them.
func scanOptions(table []option, args []string) (uses []use, rest []string, err error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if args[0] == "--" {
			return uses, args[1:], nil
		}
		word, attached, hasAttached := strings.Cut(args[0], "=")
		o, err := find(table, word)
		if err != nil {
			return nil, nil, err
		}
		if args = args[1:]; hasAttached {
			if len(o.args) == 0 {
				return nil, nil, fmt.Errorf("%s takes no value", word)
			}
			args = append([]string{attached}, args...)
		}
		u, count := use{option: o, word: word, program: -1}, len(o.args)
		if u.is("genv", "env") && len(args) > 0 && strings.Contains(args[0], "=") {
			count = 1 // Hydra takes NAME=VALUE too
		}
		if len(args) < count {
			return nil, nil, fmt.Errorf("%s must be followed by %s", word, strings.Join(o.args, " "))
		}
		u.values, args = args[:count], args[count:]
		uses = append(uses, u)
	}
	return uses, args, nil
}

func find(table []option, word string) (option, error) {
	name := strings.TrimPrefix(word[1:], "-")
	var names []string
	for _, o := range table {
		if slices.Contains(o.names, name) {
			return o, nil
		}
		names = append(names, o.names...)
	}
	for _, r := range refusals() {
		if slices.Contains(r.names, name) {
			return option{}, fmt.Errorf("%s is not supported: %s", word, r.reason)
		}
	}
	nearest := param.Nearest(name, names)
	if len(name) < 4 || nearest == "" {
		return option{}, fmt.Errorf("unknown option %.80q (see mpirun --help)", word)
	}
	return option{}, fmt.Errorf("unknown option %.80q; the nearest is %s (see mpirun --help)", word, dashed(nearest))
}

// splitLine splits a line of a file at spaces outside quotes, up to a word that begins a comment.
// Nothing is expanded.
func splitLine(text string) (words []string, err error) {
	for {
		text = strings.TrimSpace(text)
		if text == "" || text[0] == '#' || strings.HasPrefix(text, "//") {
			return words, nil
		}
		var word strings.Builder
		for {
			end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' })
			if end < 0 {
				end = len(text)
			}
			word.WriteString(text[:end])
			if text = text[end:]; text == "" || text[0] != '"' && text[0] != '\'' {
				break
			}
			quoted, rest, closed := strings.Cut(text[1:], text[:1])
			if !closed {
				return nil, fmt.Errorf("a %s is not closed", text[:1])
			}
			word.WriteString(quoted)
			text = rest
		}
		words = append(words, word.String())
	}
}
