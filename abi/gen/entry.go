package main

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/abi/crossing"
)

// entryFiles has package entry: a file for each chapter, and the table. Package bind's comment
// has the conventions by which the entries find their converters and bodies.
func entryFiles(t tables) fileSet {
	const doc = "// Package entry has an entry for each function of the C API: it converts the arguments, calls the body and stores the results.\n"
	files := fileSet{"core/entry/table_gen.go": inPackageEntry(doc, writeEntryTable)}
	for _, first := range t.functions {
		files["core/entry/"+first.Chapter+"_gen.go"] = inPackageEntry("", func(o *output, t tables) {
			for _, f := range t.functions {
				if f.HasEntry() && f.Chapter == first.Chapter {
					writeEntry(o, f)
				}
			}
		})
	}
	return files
}

// checkEntries reports a function of the table that no entry could carry.
func checkEntries(t tables) error {
	for _, f := range t.functions {
		if n := len(f.CoreParams()); n > crossing.MaxArguments {
			return fmt.Errorf("%s has %d parameters, but a frame holds %d: raise crossing.MaxArguments", f.Symbol(), n, crossing.MaxArguments)
		}
		for _, p := range f.Params {
			conditional := p.InPlace || p.InPlaceAtRoot || p.InvolvedOnly || p.RootOnly && p.Kind.Shape == api.Memory
			if conditional && !f.Absorbed(p) && convertedTypes[p.Kind.Name] == "" {
				return fmt.Errorf("%s: some ranks ignore %s, which kind %s does not allow: give it a type in convertedTypes", f.Symbol(), p.Name, p.Kind.Name)
			}
		}
	}
	return nil
}

// inPackageEntry puts the package clause, and the imports that it needs, before what write writes.
func inPackageEntry(doc string, write func(*output, tables)) func(*output, tables) {
	return func(o *output, t tables) {
		var code output
		write(&code, t)
		o.Line("%s\n%spackage entry\n\nimport (", goNotice, doc)
		for _, folder := range strings.Fields("abi/core/arg abi/core/bind abi/core/mpit abi/core/program abi/crossing abi/standard internal/coll internal/datatype internal/file internal/rma") {
			if strings.Contains(code.String(), path.Base(folder)+".") {
				o.Line("%q", "github.com/highball-mpi/highball/"+folder)
			}
		}
		o.Line(")\n%s", code.String())
	}
}

// writeEntryTable numbers the entries as numbering does.
func writeEntryTable(o *output, t tables) {
	var entries, functions []string
	o.Line("// Checksum tells how the entries are numbered.\nconst Checksum = %#x\n", checksum(t))
	o.Line("// The first entries are services for the fronts, which package main fills in.\nconst (")
	for i, s := range api.Services {
		o.Line("%s = %d", camel(s.Name), i)
		entries, functions = append(entries, "nil"), append(functions, fmt.Sprintf("{Name: %q}", cmp.Or(s.Call, s.Name)))
	}
	o.Line("Services = %d\n)\n", len(api.Services))
	for _, f := range t.functions {
		if f.HasEntry() {
			c := entry{Function: f, output: new(output)}
			entries = append(entries, "call"+camel(f.Name))
			functions = append(functions, fmt.Sprintf("{Name: %q, Subject: %s, Details: %s}", f.Symbol(), c.subject(), c.writeDetails()))
		}
	}
	o.Line("// Table has the entries by number.\nvar Table = [...]crossing.Entry{\n%s,\n}\n", strings.Join(entries, ",\n"))
	o.Line("// Functions describes them.\nvar Functions = [...]bind.Function{\n%s,\n}", strings.Join(functions, ",\n"))
}

// An entry is that of one function, as it is being written. A parameter p is in the frame f
// as C gave it, p once converted, and to_p where the result goes.
type entry struct {
	*api.Function
	*output
	args    []string // of the body
	results []string // likewise, without its error
	stores  []string // statements that hand the results to C

	fallback string // if set, the function that takes the whole call when a PeekK finds nothing
}

// writeEntry gives a hot function two forms. The first calls no converter that returns, so
// the compiler keeps its arguments in registers.
func writeEntry(o *output, f *api.Function) {
	name, full := "call"+camel(f.Name), "convert"+camel(f.Name)
	quick := entry{Function: f, output: new(output), fallback: full}
	if quick.write(name); f.IsHot() && strings.Contains(quick.String(), full) {
		o.Line("\n%s\n//go:noinline", quick.String())
		name = full
	} else {
		o.Line("")
	}
	c := entry{Function: f, output: o}
	c.write(name)
	c.writeDetails()
}

func (c *entry) write(name string) {
	c.Line("func %s(f *crossing.Frame) error {", name)
	switch {
	case c.Unsupported:
		c.writeUnsupported()
		return
	case !c.Crosses:
		for _, p := range c.CoreParams() {
			c.Line("%s", c.reference(p))
		}
		c.Line("return nil\n}")
		return
	}

	// A call may end the handle of the object whose handler deals with its errors.
	comm, result := c.Subject(), "%s"
	switch {
	case comm == nil || c.OnFile || c.IsTool():
		comm = nil
	case comm.Direction == api.InOut:
		c.Line("target := %s.Target(f)", c.subject())
		comm, result = nil, "bind.FailedOn(target, %s)"
	case comm.Kind.Name == "comm":
		result = "bind.FailedOnComm(" + comm.Name + ", %s)"
	default:
		comm = nil
	}
	if !c.Anytime {
		c.Line("bind.NeedRunning()")
	} else if c.IsTool() && c.Name != "T_init_thread" {
		c.Line("mpit.NeedTools()")
	}

	// The communicator comes first, because its handler deals with the other arguments' errors.
	if comm != nil {
		c.assign(comm, ":=")
	}
	for _, p := range c.conversionOrder() {
		switch {
		case p == comm:
			c.args = append(c.args, local(p.Name))
		case !c.Absorbed(p):
			c.convert(p)
		}
	}

	invocation := c.invocation()
	switch {
	case c.Infallible && len(c.results) == 0:
		c.Line("%s", invocation)
		result, invocation = "%s", "nil"
	case c.Infallible:
		c.Line("%s := %s\n%s", strings.Join(c.results, ", "), invocation, strings.Join(c.stores, "\n"))
		result, invocation = "%s", "nil"
	case len(c.results) > 0:
		c.Line("%s, err := %s\n%s", strings.Join(c.results, ", "), invocation, strings.Join(c.stores, "\n"))
		invocation = "err"
	}
	c.Line("return "+result+"\n}", invocation)
}

// writeUnsupported nulls the handles that the call would have made, so that nobody mistakes them for good ones.
func (c *entry) writeUnsupported() {
	for _, p := range c.Params {
		if p.Kind.Null != "" && p.Direction == api.Out && !p.IsArray() {
			c.Line("*arg.Optional[uintptr](%s) = standard.%s", c.raw(p.Name), p.Kind.Null)
		}
	}
	c.Line("return bind.Unsupported()\n}")
}

// subject returns the expression that finds, in a frame, the object whose handler deals with an error.
func (c *entry) subject() string {
	p := c.Subject()
	switch {
	case c.IsTool():
		return "bind.Subject{On: bind.OnTools}"
	case c.OnFile:
		return "bind.Subject{On: bind.OnNullFile}"
	case p == nil:
		return "bind.Subject{}"
	}
	return fmt.Sprintf("bind.Subject{On: bind.On%s, Argument: %d, ByReference: %t}", camel(p.Kind.Name), slices.Index(c.CoreParams(), p), p.Direction == api.InOut)
}

// conversionOrder returns the parameters in the table's order, but no array before its length.
func (c *entry) conversionOrder() []*api.Param {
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
func (c *entry) invocation() string {
	if c.Body != "" && slices.Contains(c.args, local("datatype")) {
		return strings.ReplaceAll(c.Body, "datatype", local("datatype"))
	} else if c.Body != "" {
		return c.Body
	}
	if m := fileAccess.FindStringSubmatch(c.Base); m != nil {
		return c.accessInvocation(m[1] != "", m[2], m[3])
	}
	body := "bind." + (&api.Function{Name: cmp.Or(c.Like, c.Base)}).Symbol()
	if c.IsTool() {
		body = "mpit.MPI_" + c.Base
	}
	if c.Form == "" {
		return body + "(" + strings.Join(c.args, ", ") + ")"
	}
	last := slices.Index(c.args, "comm")
	c.Line("described := bind.Collective{Comm: comm}\ndescribed.Kind = coll.%s", camel(c.Base))
	var buffers []string
	for _, name := range c.args[:last] {
		if name == "root" || name == "op" {
			c.Line("described.%s = %s", camel(name), name)
		} else {
			buffers = append(buffers, name)
		}
	}
	if buffers != nil {
		c.Line("%s(&described, %s)", body, strings.Join(buffers, ", "))
	}
	return fmt.Sprintf("described.%s(%s)", camel(string(c.Form)), strings.Join(c.args[last+1:], ", "))
}

// fileAccess matches the reads and writes, which share four bodies.
var fileAccess = regexp.MustCompile(`^File_(i?)((?:read|write)\w*?)(_begin|_end|)$`)

// accessInvocation turns words such as read_at_all into a file.Way.
func (c *entry) accessInvocation(nonblocking bool, words, half string) string {
	var way []string
	for word := range strings.SplitSeq(strings.Replace(words, "_at", "_explicit", 1), "_") {
		way = append(way, "file."+camel(word))
	}
	if nonblocking {
		half = "_start"
	}
	if c.Param("offset") == nil {
		c.args = slices.Insert(c.args, 1, "0")
	}
	return fmt.Sprintf("bind.%s(%s, %s)", camel("file_access"+half), strings.Join(way, "|"), strings.Join(c.args, ", "))
}

// convert turns p into an argument of the body, a result of it, or both.
func (c *entry) convert(p *api.Param) {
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
	if strings.HasPrefix(p.Kind.Name, "attr") { // an attribute's value, which each language sees in its own way
		c.args = append(c.args, "f.FromFortran()")
	}

	var condition string
	switch {
	case p.LeaderOnly, p.RootOnly && p.Kind.Shape != api.Memory, p.Kind.Name == "errcodes": // whose length only the root knows
		c.Line("%s := %s", local(p.Name), c.raw(p.Name))
		return
	case p.RootOnly:
		condition = "comm.IsRoot(int(" + c.raw("root") + "))"
	case p.InvolvedOnly:
		condition = "bind.IsInvolved(comm, " + c.raw("root") + ")"
	case p.InPlace:
		condition = c.raw(p.Name) + " != standard.MPI_IN_PLACE"
	case p.InPlaceAtRoot:
		condition = "bind.HasOwnBlock(comm, " + c.raw("root") + ", " + c.raw(p.Name) + ")"
	default:
		c.assign(p, ":=")
		return
	}
	c.Line("var %s %s\nif %s {", p.Name, convertedTypes[p.Kind.Name], condition)
	c.assign(p, "=")
	c.Line("}")
}

// assign converts p into its variable. Where a quick PeekK exists, AsK is called only if that finds nothing.
func (c *entry) assign(p *api.Param, operator string) {
	conversion := c.conversion(p)
	m := peekable.FindStringSubmatch(conversion)
	if m == nil {
		c.Line("%s %s %s", local(p.Name), operator, conversion)
		return
	}
	found := local(p.Name)
	if m[1] == "Data" {
		found += ".Type"
	}
	otherwise := local(p.Name) + " = " + conversion
	if c.fallback != "" {
		otherwise = "return " + c.fallback + "(f)"
	}
	c.Line("%s %s bind.Peek%s(%s\nif %s == nil {\n%s\n}", local(p.Name), operator, m[1], m[2], found, otherwise)
}

// peekable matches a conversion that has a PeekK, which takes the same arguments but for the names.
var peekable = regexp.MustCompile(`^bind\.As(Comm|Data|Datatype|Committed|Op|Reduction|Win)\("[^"]*", (.*)`)

// convertedTypes has the Go type of each kind that some ranks leave unconverted.
var convertedTypes = map[string]string{
	"data": "datatype.Buffer", "blocks": "datatype.Buffer", "vblocks": "bind.Vblocks", "wblocks": "bind.Wblocks", "reduction": "bind.Reduction",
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

func (c *entry) addResult(p *api.Param) {
	c.Line("to_%s := %s", p.Name, c.reference(p))
	c.results = append(c.results, local(p.Name))

	put := packageOf(p.Kind) + "Put" + camel(p.Kind.Name)
	if p.Kind.Shape == api.Number && p.Kind.Name != "bool" && p.Kind.Name != "count" {
		put = "arg.PutInt"
	}
	store := fmt.Sprintf("%s(to_%s, %s)", put, p.Name, local(p.Name))
	if c.IsTool() && p.Kind.Name == "datatype" { // always a predefined one
		store = fmt.Sprintf("*to_%s = %s", p.Name, local(p.Name))
	}
	if p.Name == "newtype" && c.Large {
		store = "bind.PutDatatype(to_newtype, bind.MadeLarge(newtype))"
	}
	if p.Kind.Shape == api.Text {
		store = fmt.Sprintf("arg.PutString(to_%s, standard.%s, %s)", p.Name, p.Length, local(p.Name))
		if q := c.StrlenOf(p); q != nil {
			c.Line("to_%s := %s", q.Name, c.reference(q))
			store = fmt.Sprintf("arg.PutInt(to_%s, %s)", q.Name, store)
		}
	}
	if c.IsTool() && p.Kind.Shape == api.Handle { // a handle that the program does not want must not be made
		store = fmt.Sprintf("if %s != 0 {\n%s\n}", c.raw(p.Name), store)
	}
	c.stores = append(c.stores, store)
}

// raw returns the expression for a parameter as C gave it.
func (c *entry) raw(name string) string {
	p := c.Param(name)
	word := fmt.Sprintf("f.Args[%d]", slices.Index(c.CoreParams(), p))
	if isInteger(p) {
		return c.goType(p) + "(" + word + ")"
	}
	return word
}

// local returns the name of a converted parameter, which must not hide a package or a type.
func local(name string) string {
	if slices.Contains([]string{"bind", "datatype", "string"}, name) {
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
