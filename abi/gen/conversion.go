package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// packageOf returns the package, with its dot, that converts a kind.
func packageOf(k *api.Kind) string {
	switch {
	case k.IsToolHandle():
		return "mpit."
	case k.Shape == api.Number, k.Name == "string":
		return "arg."
	}
	return "bind."
}

// sameCheck has the kinds that are checked as another is.
var sameCheck = map[string]string{"narrowcount": "count", "bigcount": "count", "bufsize": "length", "blocks": "data"}

func converterOf(k *api.Kind) string {
	name := camel(cmp.Or(sameCheck[k.Name], k.Name))
	if packageOf(k) != "arg." {
		name = "As" + name
	}
	return packageOf(k) + name
}

// conversion returns the Go expression that checks p and yields the body's argument.
func (c *entry) conversion(p *api.Param) string {
	if p.IsArray() {
		return c.arrayConversion(p)
	}
	converter := converterOf(p.Kind)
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
		return fmt.Sprintf("arg.OrNull(%s, %q, %s, standard.%s)", converter, p.Name, c.raw(p.Name), p.Kind.Null)
	case shape == api.Status && p.Direction == api.Out:
		return fmt.Sprintf("arg.Pointer[bind.Status](%s)", c.raw(p.Name))
	case shape == api.Status, shape == api.Address, shape == api.Handle && p.Direction == api.InOut:
		return c.reference(p)
	case shape == api.Callback && (p.Kind.Named != "" || c.IsTool()):
		return fmt.Sprintf("program.AsOptionalCallback(%s, %t, f.FromFortran())", c.raw(p.Name), c.Large)
	case shape == api.Callback:
		return fmt.Sprintf("program.AsCallback(%q, %s, %t, f.FromFortran())", p.Name, c.raw(p.Name), c.Large)
	case shape == api.Word, p.Kind.Name == "buffer", p.Kind.Name == "logical", p.Kind.Name == "chars":
		return c.raw(p.Name)
	case p.Kind.Name == "data" && fileAccess.MatchString(c.Base):
		converter = "bind.AsFileData"
	}
	return c.compoundConversion(p, converter)
}

// compoundConversion calls a converter on p and its parts. Their names go in one string,
// which only a refusal takes apart.
func (c *entry) compoundConversion(p *api.Param, converter string) string {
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

func (c *entry) arrayConversion(p *api.Param) string {
	converter := "arg.View[" + c.goType(p) + "]"
	switch {
	case c.Name == "T_event_get_info":
		converter = "arg.ViewOrNil[" + c.goType(p) + "]"
	case p.Kind.Shape == api.Status:
		return fmt.Sprintf("bind.AsStatuses(%s, %s)", c.raw(p.Name), arrayLength(p))
	case p.Kind.Instead != "" && p.Direction == api.In:
		converter = "bind.As" + camel(p.Kind.Name) + "Array"
	case p.Kind.Instead != "":
		converter = "bind.RoomFor" + camel(p.Kind.Name) + "Array"
	case p.Kind.Shape == api.Handle || p.Direction != api.In:
	case c.Uncopied && p.Kind.Checked:
		converter = "arg.ViewCounts[" + c.goType(p) + "]"
	case c.Uncopied:
	case p.Kind.Name == "range":
		converter = "bind.AsRanges[" + c.goType(p) + "]"
	case p.Kind.Checked:
		converter = converterOf(p.Kind) + "s[" + c.goType(p) + "]"
	default:
		converter = "arg.Ints[" + c.goType(p) + "]"
	}
	return fmt.Sprintf("%s(%q, %s, %s)", converter, p.Name, c.raw(p.Name), arrayLength(p))
}

func arrayLength(p *api.Param) string {
	switch source, reduction := p.LengthSource(); {
	case reduction != "":
		return fmt.Sprintf("arg.%sOf(%q, %[2]s)", camel(reduction), source)
	case source == "comm":
		return "bind.LengthBy" + camel(p.Length) + "(comm)"
	}
	return p.Length
}

// reference returns the expression for p as a pointer that is not null.
func (c *entry) reference(p *api.Param) string {
	if c.IsTool() {
		return fmt.Sprintf("arg.Optional[%s](%s)", c.goType(p), c.raw(p.Name))
	}
	return fmt.Sprintf("arg.Reference[%s](%q, %s)", c.goType(p), p.Name, c.raw(p.Name))
}

// goType returns the Go type that has the layout of one value of p.
func (c *entry) goType(p *api.Param) string {
	switch p.Kind.Shape {
	case api.Handle, api.Address:
		return "uintptr"
	case api.Status:
		return "bind.Status"
	case api.Text:
		return "byte"
	}
	switch c.Type(p) {
	case "MPI_Aint", "MPI_Count", "MPI_Offset":
		return "int64"
	}
	return "int32"
}
