package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// A call is one public function, as it is being written. The core gets a parameter p as it is,
// or as the variable s_p, which has the standard ABI's form.
type call struct {
	*front
	*api.Function
	values []string // statements that translate what is passed by value
	before []string // those for what is passed by pointer
	after  []string // those that hand the results back

	core map[*api.Param]string // the arguments that are not passed as they are
}

// writeCalls writes either the hot functions, or the others.
func (f *front) writeCalls(hot bool) {
	f.Line("#include \"translate.h\"")
	for _, function := range f.functions {
		if function.IsHot() == hot {
			c := call{front: f, Function: function, core: map[*api.Param]string{}}
			c.write()
		}
	}
}

func (c *call) write() {
	if c.translates() && c.Value == "" {
		for _, p := range c.CoreParams() {
			c.translate(p)
		}
		if mend := mends[c.Base]; mend != "" {
			c.after = append(c.after, "if (code == MPI_SUCCESS) "+mend+";")
		}
	}
	if p, arguments := c.poll(); p != nil {
		c.before = append(c.before, "uint64_t version = hb_quiet_version();")
		c.after = append(c.after, fmt.Sprintf("if (code == MPI_SUCCESS && %s) hb_remember(%s, version);", p.nothing, arguments))
	}
	prototype := own(c.Prototype("P"))
	if c.answersItself() { // with the rest in a function apart, an answer needs no stack frame
		parameters := strings.TrimSuffix(prototype[strings.Index(prototype, "("):], ")")
		c.Line("\nstatic __attribute__((noinline)) int ask_%s%s, const void *from);", c.Name, parameters)
		c.Line("\n%s\n{", prototype)
		c.writeAnswer()
		c.Line("}")
		prototype = fmt.Sprintf("static int ask_%s%s, const void *from)", c.Name, parameters)
	}
	c.Line("\n%s\n{", prototype)
	for _, p := range c.Params {
		if p.Kind.Shape == api.Local && p.Kind.Name != "varargs" {
			c.Line("    (void)%s;", p.Name)
		}
	}
	if c.Value != "" {
		c.Line("    return %s;", c.value())
	} else {
		c.writeBody()
	}
	c.Line("}")
	c.alias(c.Symbol(), "weak, ")
	if name := c.earlierName(); name != "" {
		c.alias(name, "weak, ")
		c.alias("P"+name, "")
	}
}

// earlierName returns what the ABI called the function before it was in the standard, or "".
func (c *call) earlierName() string {
	switch rest, removes := strings.CutPrefix(c.Base, "Remove_error_"); {
	case c.ABI.Name == "openmpi" && c.Form == api.Persistent && !c.Large:
		return "MPIX_" + c.Name
	case c.ABI.Name == "mpich" && removes:
		return "MPIX_Delete_error_" + rest
	}
	return ""
}

func (c *call) alias(name, weak string) {
	c.Line(`extern __typeof__(P%s) %s __attribute__((%salias("P%[1]s")));`, c.Symbol(), name, weak)
}

// value returns the expression that is all of the function.
func (c *call) value() string {
	switch {
	case !c.Native:
		return c.Value
	case c.Result.Shape == api.Handle:
		return fmt.Sprintf("hb_from_fortran(%s, %s)", strings.TrimPrefix(c.Result.C, "MPI_"), c.Params[0].Name)
	}
	return "hb_to_fortran((uintptr_t)" + c.Params[0].Name + ")"
}

func (c *call) writeBody() {
	if c.Native && c.translates() { // a status has one layout in all languages
		from, to := c.Params[0].Name, c.Params[1].Name
		c.Line("    if (!hb_is_ignored((const abi_Status *)%s) && !hb_is_ignored((abi_Status *)%s))", from, to)
		c.Line("        return memmove(%s, %s, sizeof(abi_Status)), MPI_SUCCESS;", to, from)
	}

	callee := "hb_core_"
	if c.Front {
		callee = "hb_front_"
	}
	if c.answersItself() {
		c.Line("    uintptr_t caller = hb_caller_of(P%s, from);", c.Symbol())
	} else {
		c.Line("    uintptr_t caller = hb_caller(P%s);", c.Symbol())
	}
	if slices.ContainsFunc(c.Params, isNewCommunicator) {
		c.Line("    hb_clear_registers();")
	}
	c.statements(c.values)
	c.statements(c.before)
	invocation := callee + c.Name + "(" + strings.Join(c.coreArguments(), ", ") + ")"
	if !isErrorCode(c.Result) {
		c.Line("    return %s;", invocation)
		return
	}
	c.Line("    int code = %s;", invocation)
	c.statements(c.after)
	if strings.HasSuffix(c.Name, "_call_errhandler") { // which succeeds, and yet leaves a handler to be called
		c.Line("    return hb_run_handler(code);")
	} else {
		c.Line("    return hb_result(code);")
	}
}

// writeAnswer returns the results if the front has them all, and else has the core asked.
func (c *call) writeAnswer() {
	if p, arguments := c.poll(); p != nil {
		c.Line("    if (%s && hb_asked_again(%s))\n        return %s, MPI_SUCCESS;", p.pointers, arguments, p.answer)
	} else {
		c.writeFacts()
	}
	var names string
	for _, p := range c.Params {
		names += p.Name + ", "
	}
	c.Line("    return ask_%s(%s__builtin_return_address(0));", c.Name, names)
}

func (c *call) writeFacts() {
	argument := func(i int) string { return cmp.Or(c.core[c.Params[i]], c.Params[i].Name) }
	var conditions, stores string
	switch c.Base {
	case "Comm_compare":
		conditions, stores = " && result && comm1 == comm2", "*result = ABI_IDENT, "
	case "Comm_get_attr":
		conditions, stores = " && attribute_val && flag && hb_find_attribute(facts, fact, "+argument(1)+", attribute_val)", "*flag = true, "
	default: // each result is the field of its name
		for _, p := range c.Params[1:] {
			conditions += expand(p, " && hb_fits(fact, $)")
			stores += expand(p, "*$ = fact->$, ")
		}
	}
	for _, value := range c.values {
		c.Line("    __attribute__((unused)) %s", value)
	}
	c.Line("    const struct hb_facts *facts = hb_facts;")
	c.Line("    const struct hb_fact *fact = hb_fact(facts, %s, %s);", c.Params[0].Kind.Name, argument(0))
	c.Line("    if (__builtin_expect(fact%s, true))\n        return %sMPI_SUCCESS;", conditions, stores)
}

func isNewCommunicator(p *api.Param) bool { return p.Kind.Name == "comm" && p.Direction == api.Out }

func (c *call) statements(list []string) {
	for _, s := range list {
		c.Line("    %s", s)
	}
}

// coreArguments casts to what core.h takes, or for a call that is written by hand, to C's types.
func (c *call) coreArguments() []string {
	var args []string
	for _, p := range c.CoreParams() {
		arg := cmp.Or(c.core[p], p.Name)
		switch {
		case p.ByValue() && (p.Kind.Shape == api.Number || c.Front):
		case c.Front:
			arg = "(void *)" + arg
		default:
			arg = "(uintptr_t)" + arg
		}
		args = append(args, arg)
	}
	return append(args, "caller")
}
