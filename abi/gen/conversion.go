package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// conversion returns the Go expression that checks p and yields the body's argument.
func (c *crossing) conversion(p *api.Param) string {
	if p.IsArray() {
		return c.arrayConversion(p)
	}
	converter := "as" + camel(p.Kind.Name)
	switch shape := p.Kind.Shape; {
	case shape == api.Number:
		value := "int(" + c.raw(p.Name) + ")"
		if p.Direction == api.InOut {
			value = "int(*to_" + p.Name + ")"
		}
		if !p.Kind.Checked {
			return value
		}
		return fmt.Sprintf("%s(%q, %s)", converter, p.Name, value)
	case p.OrNull:
		return fmt.Sprintf("orNull(%s, %q, %s, %s)", converter, p.Name, c.raw(p.Name), p.Kind.Null)
	case shape == api.Status && p.Direction == api.Out:
		return fmt.Sprintf("pointerTo[status](%s)", c.raw(p.Name))
	case shape == api.Status, shape == api.Address, shape == api.Handle && p.Direction == api.InOut:
		return c.reference(p)
	case shape == api.Callback && (p.Kind.Named != "" || c.IsTool()):
		return fmt.Sprintf("asOptionalCallback(%s, %t)", c.raw(p.Name), c.Large)
	case shape == api.Callback:
		return fmt.Sprintf("asCallback(%q, %s, %t)", p.Name, c.raw(p.Name), c.Large)
	case shape == api.Word, p.Kind.Name == "buffer", p.Kind.Name == "logical", p.Kind.Name == "chars":
		return c.raw(p.Name)
	case p.Kind.Name == "data" && collectiveAccess.MatchString(c.Name):
		converter = "asFileData"
	}
	return c.compoundConversion(p, converter)
}

// collectiveAccess matches the calls on files that go on when their buffer is refused.
var collectiveAccess = regexp.MustCompile(`^File_.*_(all|ordered)`)

// compoundConversion calls a converter on p and its parts. Their names go in one string,
// which only a refusal takes apart.
func (c *crossing) compoundConversion(p *api.Param, converter string) string {
	names := strings.Join(append([]string{p.Name}, p.Parts...), " ")
	args := []string{fmt.Sprintf("%q", names), c.raw(p.Name)}
	var elementTypes []string
	var length string
	for _, name := range p.Parts {
		part := c.Param(name)
		if isInteger(part) {
			args = append(args, "int("+c.raw(name)+")")
			continue
		}
		args = append(args, c.raw(name))
		if part.IsArray() && part.Kind.Shape == api.Number {
			elementTypes = append(elementTypes, c.goType(part))
			length = arrayLength(part)
		}
	}
	if length != "" {
		converter += "[" + strings.Join(elementTypes, ", ") + "]"
		args = append(args, length)
	}
	return converter + "(" + strings.Join(args, ", ") + ")"
}

func (c *crossing) arrayConversion(p *api.Param) string {
	converter := "view[" + c.goType(p) + "]"
	switch {
	case c.Name == "T_event_get_info":
		converter = "viewOrNil[" + c.goType(p) + "]"
	case p.Kind.Shape == api.Status:
		return fmt.Sprintf("asStatuses(%s, %s)", c.raw(p.Name), arrayLength(p))
	case p.Kind.Instead != "" && p.Direction == api.In:
		converter = "as" + camel(p.Kind.Name) + "Array"
	case p.Kind.Instead != "":
		converter = "roomFor" + camel(p.Kind.Name) + "Array"
	case p.Kind.Shape == api.Handle || p.Direction != api.In:
	case c.Uncopied && p.Kind.Checked:
		converter = "view" + camel(p.Kind.Name) + "s[" + c.goType(p) + "]"
	case c.Uncopied:
	case p.Kind.Checked || p.Kind.Name == "range":
		converter = "as" + camel(p.Kind.Name) + "s[" + c.goType(p) + "]"
	default:
		converter = "asInts[" + c.goType(p) + "]"
	}
	return fmt.Sprintf("%s(%q, %s, %s)", converter, p.Name, c.raw(p.Name), arrayLength(p))
}

func arrayLength(p *api.Param) string {
	switch source, reduction := p.LengthSource(); {
	case reduction != "":
		return fmt.Sprintf("%sOf(%q, %[2]s)", reduction, source)
	case source == "comm":
		return "lengthBy" + camel(p.Length) + "(comm)"
	}
	return p.Length
}

// reference returns the expression for p as a pointer that is not null.
func (c *crossing) reference(p *api.Param) string {
	if c.IsTool() {
		return fmt.Sprintf("optional[%s](%s)", c.goType(p), c.raw(p.Name))
	}
	return fmt.Sprintf("reference[%s](%q, %s)", c.goType(p), p.Name, c.raw(p.Name))
}

// goType returns the Go type that has the layout of one value of p.
func (c *crossing) goType(p *api.Param) string {
	switch p.Kind.Shape {
	case api.Handle:
		return "handle"
	case api.Status:
		return "status"
	case api.Address:
		return "address"
	case api.Text:
		return "byte"
	}
	switch c.Type(p) {
	case "MPI_Aint", "MPI_Count", "MPI_Offset":
		return "int64"
	}
	return "int32"
}
