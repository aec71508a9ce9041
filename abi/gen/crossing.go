package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// crossingFiles has the core's entry points, in a file for each chapter. abi/core's package
// comment has the conventions by which they find their converters and bodies.
func crossingFiles(t tables) fileSet {
	files := fileSet{}
	for _, first := range t.functions {
		files["calls_"+first.Chapter+"_gen.go"] = func(o *output, t tables) {
			o.line("%s\nimport \"C\"", goNotice)
			for _, f := range t.functions {
				if f.Crosses && f.Chapter == first.Chapter {
					c := crossing{Function: f, output: o}
					c.write()
				}
			}
		}
	}
	return files
}

// A crossing is the entry point for one function, as it is being written. A parameter p is
// c_p as C gave it, p once converted, and to_p where the result goes.
type crossing struct {
	*api.Function
	*output
	args    []string // of the body
	results []string // likewise, without its error
	stores  []string // statements that hand the results to C
}

func (c *crossing) write() {
	var params []string
	for _, p := range c.CoreParams() {
		goType := "uintptr"
		if isInteger(p) {
			goType = c.goType(p)
		}
		params = append(params, raw(p.Name)+" "+goType)
	}
	c.line("\n//export hb_%s", c.Name)
	c.line("func hb_%s(%s) (code int32) {", c.Name, strings.Join(append(params, "caller uintptr"), ", "))
	if c.Unsupported {
		c.writeUnsupported()
		return
	}
	c.line("call := crossing{name: %q, caller: caller}\ndefer call.leave(&code)", c.Symbol())
	comm := c.Subject()
	if comm == nil || comm.Kind.Name != "comm" || comm.Direction != api.In || c.OnFile {
		comm = nil
		if target := c.errorTarget(); target != "nil" {
			c.line("call.target = %s", target)
		}
	}
	if !c.Anytime {
		c.line("needRunning()")
	} else if c.IsTool() && c.Name != "T_init_thread" {
		c.line("needTools()")
	}

	// The communicator comes first, because its handler deals with the other arguments' errors.
	if comm != nil {
		c.line("%s := %s\ncall.comm = %[1]s", comm.Name, c.conversion(comm))
	}
	for _, p := range c.conversionOrder() {
		switch {
		case p == comm:
			c.args = append(c.args, local(p.Name))
		case !c.Absorbed(p):
			c.convert(p)
		}
	}

	c.writeRecording()
	invocation := c.invocation()
	if len(c.results) > 0 {
		c.line("%s, err := %s\n%s", strings.Join(c.results, ", "), invocation, strings.Join(c.stores, "\n"))
		invocation = "err"
	}
	c.line("return call.finish(%s)\n}", invocation)
}

// writeUnsupported nulls the handles that the call would have made, so that nobody mistakes them for good ones.
func (c *crossing) writeUnsupported() {
	for _, p := range c.Params {
		if p.Kind.Null != "" && p.Direction == api.Out && !p.IsArray() {
			c.line("*optional[handle](%s) = %s", raw(p.Name), p.Kind.Null)
		}
	}
	c.line("return unsupported(%q, caller, %s)\n}", c.Symbol(), c.errorTarget())
}

// errorTarget returns the expression for the object whose handler deals with an error.
func (c *crossing) errorTarget() string {
	p := c.Subject()
	switch {
	case c.IsTool():
		return "onTool{}"
	case c.OnFile:
		return "onFile(MPI_FILE_NULL)"
	case p == nil:
		return "nil"
	case p.Direction == api.InOut:
		return fmt.Sprintf("on%s(*optional[handle](%s))", camel(p.Kind.Name), raw(p.Name))
	}
	return fmt.Sprintf("on%s(%s)", camel(p.Kind.Name), raw(p.Name))
}

// conversionOrder returns the parameters in the table's order, but no array before its length.
func (c *crossing) conversionOrder() []*api.Param {
	var order []*api.Param
	for _, p := range c.CoreParams() {
		if length := c.Param(p.Length); length != nil && c.MeasuresArray(length) && !slices.Contains(order, length) {
			order = append(order, length)
		}
		if !slices.Contains(order, p) {
			order = append(order, p)
		}
	}
	return order
}

// invocation returns the call that does the work. A collective's body only describes it,
// so that is called here, and a method of the description does the work.
func (c *crossing) invocation() string {
	body := "mpi" + camel(c.Base)
	if c.Form == "" {
		return body + "(" + strings.Join(c.args, ", ") + ")"
	}
	last := slices.Index(c.args, "comm")
	c.line("described := collective{comm: comm}\n%s(%s)", body,
		strings.Join(append([]string{"&described"}, c.args[:last]...), ", "))
	return fmt.Sprintf("described.%s(%s)", c.Form, strings.Join(c.args[last+1:], ", "))
}

// convert turns p into an argument of the body, a result of it, or both.
func (c *crossing) convert(p *api.Param) {
	if p.Kind.Name == "strlen" {
		return // stored with its string
	}
	if isResult(p) {
		c.addResult(p)
		if p.Direction == api.Out {
			return
		}
	}
	if !c.MeasuresArray(p) {
		c.args = append(c.args, local(p.Name))
	}

	var condition string
	switch {
	case p.LeaderOnly, p.RootOnly && p.Kind.Shape != api.Memory, p.Kind.Name == "errcodes": // whose length only the root knows
		c.line("%s := %s", local(p.Name), raw(p.Name))
		return
	case p.RootOnly:
		condition = "isRoot(comm, c_root)"
	case p.InvolvedOnly:
		condition = "isInvolved(comm, c_root)"
	case p.InPlace:
		condition = raw(p.Name) + " != MPI_IN_PLACE"
	case p.InPlaceAtRoot:
		condition = "hasOwnBlock(comm, c_root, " + raw(p.Name) + ")"
	default:
		c.line("%s := %s", local(p.Name), c.conversion(p))
		return
	}
	c.line("var %s %s\nif %s {\n%[1]s = %[4]s\n}", p.Name, p.Kind.Name, condition, c.conversion(p))
}

// isResult reports whether the body returns p, rather than write through it.
func isResult(p *api.Param) bool {
	switch {
	case p.Direction == api.In || p.IsArray():
		return false
	case p.Kind.Shape == api.Number:
		return true
	}
	return p.Direction == api.Out && (p.Kind.Shape == api.Handle || p.Kind.Name == "string")
}

func (c *crossing) addResult(p *api.Param) {
	c.line("to_%s := %s", p.Name, c.reference(p))
	c.results = append(c.results, local(p.Name))

	put := "put" + camel(p.Kind.Name)
	if p.Kind.Shape == api.Number && p.Kind.Name != "bool" && p.Kind.Name != "count" {
		put = "putInt"
	}
	store := fmt.Sprintf("%s(to_%s, %s)", put, p.Name, local(p.Name))
	if p.Name == "newtype" && c.Large {
		store = "putDatatype(to_newtype, madeLarge(newtype))"
	}
	if p.Kind.Shape == api.Text {
		store = fmt.Sprintf("putString(to_%s, %s, %s)", p.Name, p.Length, local(p.Name))
		for _, q := range c.Params {
			if q.Kind.Name == "strlen" && q.Parts[0] == p.Name {
				c.line("to_%s := %s", q.Name, c.reference(q))
				store = fmt.Sprintf("putInt(to_%s, %s)", q.Name, store)
			}
		}
	}
	if c.IsTool() && p.Kind.Shape == api.Handle { // a handle that the program does not want must not be made
		store = fmt.Sprintf("if %s != 0 {\n%s\n}", raw(p.Name), store)
	}
	c.stores = append(c.stores, store)
}

func raw(name string) string { return "c_" + name }

// local returns the name of a converted parameter, which must not hide a type of the core's.
func local(name string) string {
	if slices.Contains([]string{"address", "handle", "status", "string"}, name) {
		return "the" + camel(name)
	}
	return name
}

// camel turns Comm_get_name into CommGetName.
func camel(name string) string {
	var b strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		b.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return b.String()
}
