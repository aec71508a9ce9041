package cmdline

import (
	"fmt"
	"slices"
	"strings"
)

func environmentOptions() []option {
	return []option{
		row("x set-env", "NAME[=VALUE]", "set a variable for the program, or pass on mpirun's; NAME* for many", func(c *Command, args []string) error {
			return c.export(&c.program().Env, args[0])
		}),
		row("env", "NAME VALUE", "set a variable for the program", func(c *Command, args []string) error {
			return c.export(&c.program().Env, strings.Join(args, "="))
		}),
		row("genv", "NAME VALUE", "set a variable for all programs", func(c *Command, args []string) error {
			return c.export(&c.Env, strings.Join(args, "="))
		}),
		row("unset-env", "NAME", "remove a variable for the program; NAME* for many", unset),
		row("prepend-env", "NAME[SEP] VALUE", "put VALUE in front of a list such as PATH[:]", extend(true)),
		row("append-env", "NAME[SEP] VALUE", "put VALUE at its end", extend(false)),
	}
}

func checkVariable(name string) error {
	if name == "" || strings.ContainsAny(name, "= \t\n") {
		return fmt.Errorf("%q is not the name of a variable", name)
	}
	return nil
}

// export adds NAME=VALUE to env, or mpirun's own variables that NAME or NAME* matches.
func (c *Command) export(env *[]string, text string) error {
	name, _, hasValue := strings.Cut(text, "=")
	if err := checkVariable(name); err != nil {
		return err
	}
	entries := []string{text}
	if !hasValue {
		entries = c.matching(name)
	}
	if len(entries) == 0 {
		c.note("not passing on %q, which is not set", name)
	}
	// Parameters are the whole job's, and have been settled by now.
	*env = append(*env, slices.DeleteFunc(entries, isParameter)...)
	return nil
}

func (c *Command) matching(pattern string) (entries []string) {
	prefix, many := strings.CutSuffix(pattern, "*")
	if !many {
		prefix += "="
	}
	for _, entry := range c.environ {
		if strings.HasPrefix(entry, prefix) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func unset(c *Command, args []string) error {
	p := c.program()
	p.Env = append(p.Env, args[0])
	for _, entry := range c.matching(args[0]) {
		name, _, _ := strings.Cut(entry, "=")
		p.Env = append(p.Env, name)
	}
	return checkVariable(args[0])
}

func extend(inFront bool) func(*Command, []string) error {
	return func(c *Command, args []string) error {
		name, separator, given := strings.Cut(strings.TrimSuffix(args[0], "]"), "[")
		if !given {
			separator = ":"
		}
		p, parts := c.program(), []string{args[1]}
		if old := lookup(slices.Concat(c.environ, c.Env, c.common.Env, p.Env), name); old != "" {
			parts = append(parts, old)
		}
		if !inFront {
			slices.Reverse(parts)
		}
		p.Env = append(p.Env, name+"="+strings.Join(parts, separator))
		return checkVariable(name)
	}
}
