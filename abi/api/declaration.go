package api

import (
	"cmp"
	"fmt"
	"strings"
)

// Prototype returns f's declaration in C. The prefix is "P" for the profiling interface.
func (f *Function) Prototype(prefix string) string {
	var params []string
	for _, p := range f.Params {
		params = append(params, f.Declaration(p))
	}
	return fmt.Sprintf("%s %s%s(%s)", f.Result.C, prefix, f.Symbol(), cmp.Or(strings.Join(params, ", "), "void"))
}

// Declaration returns p's declaration in C.
func (f *Function) Declaration(p *Param) string {
	ctype := f.Type(p)
	readOnly := ""
	if p.Direction == In && p.Kind.Shape != Word {
		readOnly = "const "
	}
	switch {
	case p.Kind.Name == "varargs":
		return "..."
	case p.Kind.Name == "range": // C cannot convert int[][3] to its const form
		return fmt.Sprintf("int %s[][3]", p.Name)
	case p.Kind.Shape == Texts:
		return fmt.Sprintf("%s*%s", ctype, p.Name)
	case p.Kind.Shape == Status, p.Kind.Instead != "": // as [], compilers warn of MPI_STATUSES_IGNORE and the like
		return fmt.Sprintf("%s%s *%s", readOnly, ctype, p.Name)
	case p.IsArray():
		return fmt.Sprintf("%s%s %s[]", readOnly, ctype, p.Name)
	case p.Kind.Shape == Callback:
		return fmt.Sprintf("%s *%s", ctype, p.Name)
	case p.ByValue():
		return fmt.Sprintf("%s %s", ctype, p.Name)
	}
	return fmt.Sprintf("%s%s *%s", readOnly, ctype, p.Name)
}

// ByValue reports whether C passes p itself, not a pointer to it.
func (p *Param) ByValue() bool {
	shape := p.Kind.Shape
	return p.Direction == In && !p.IsArray() && (shape == Number || shape == Handle || shape == Local)
}
