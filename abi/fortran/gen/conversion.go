package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// convert returns the C argument for p, and adds the statements that it needs. The program's
// argument has p's name, and a converted copy that name after c_.
func (w *wrapper) convert(p *api.Param) string {
	switch p.Kind.Shape {
	case api.Number:
		return w.number(p)
	case api.Handle:
		if p.IsArray() {
			return w.handles(p)
		}
		return w.handle(p)
	case api.Status:
		return "hb_status(" + p.Name + ")"
	case api.Memory:
		return w.buffer(p)
	case api.Address:
		return w.address(p)
	case api.Word:
		if w.Base == "Grequest_start" { // its callbacks work on the variable itself, as in MPICH and Open MPI
			return "(void *)" + p.Name
		}
		return "(void *)(MPI_Aint)*" + p.Name
	case api.Text:
		return w.text(p)
	case api.Texts:
		return w.texts(p)
	case api.Callback:
		if p.Kind.Name == "datarep_conversion_function" {
			return fmt.Sprintf("hb_is_conversion_fn_null(%s) ? NULL : %[1]s", p.Name)
		}
		return p.Name
	}
	return "0" // Fortran has no argc and argv to give
}

// found is the condition under which a call has returned a value that it may lack.
func (w *wrapper) found() string {
	if w.Param("flag") != nil {
		return "code == MPI_SUCCESS && *flag"
	}
	return "code == MPI_SUCCESS"
}

func (w *wrapper) number(p *api.Param) string {
	name := p.Name
	switch {
	case p.Kind.Name == "index" && p.IsArray():
		w.first("*%s = MPI_UNDEFINED;", p.Parts[0])
		w.then("for (int i = 0; i < *%s; i++) %s[i]++;", p.Parts[0], name)
	case p.Kind.Name == "index":
		w.first("*%s = MPI_UNDEFINED;", name)
		w.then("*%s = hb_index(*%[1]s);", name)
	case p.Kind.Name == "weight":
		return "hb_weights(" + name + ")"
	case p.Kind.Name == "errcodes":
		return "hb_errcodes(" + name + ")"
	case p.Kind.Name == "range":
		return "(int (*)[3])" + name
	case p.Kind.Name == "keyval" && p.ByValue():
		return "hb_keyval(*" + name + ")"
	case p.ByValue():
		return "*" + name
	case p.Kind.Narrow && p.IsArray():
		w.array(p, name+"[i]")
		return "c_" + name
	case p.Kind.Narrow:
		w.first("MPI_Aint c_%s = 0;", name)
		w.then("*%s = (int)c_%[1]s;", name)
		return "&c_" + name
	}
	return name
}

// handleWord returns how the names of functions spell a kind of handle, as in MPI_Type_f2c.
func handleWord(k *api.Kind) string {
	return strings.Replace(strings.TrimPrefix(k.C, "MPI_"), "Datatype", "Type", 1)
}

func toC(p *api.Param, value string) string {
	return fmt.Sprintf("hb_%s_f2c(%s)", handleWord(p.Kind), value)
}

func toFortran(p *api.Param, value string) string {
	return fmt.Sprintf("hb_%s_c2f(%s)", handleWord(p.Kind), value)
}

func (w *wrapper) handle(p *api.Param) string {
	initial := toC(p, "*"+p.Name)
	if p.Direction == api.Out {
		initial = p.Kind.Null
	}
	w.first("%s c_%s = %s;", p.Kind.C, p.Name, initial)
	if w.direction(p) != api.In {
		w.then("*%s = %s;", p.Name, toFortran(p, "c_"+p.Name))
	}
	if p.ByValue() {
		return "c_" + p.Name
	}
	return "&c_" + p.Name
}

func (w *wrapper) handles(p *api.Param) string {
	each := fmt.Sprintf("for (int64_t i = 0; i < n_%s; i++)", p.Name)
	giveBack := fmt.Sprintf("%s[i] = %s;", p.Name, toFortran(p, "c_"+p.Name+"[i]"))
	if p.Direction == api.Out { // the call may fill only some
		w.array(p, p.Kind.Null)
		w.then("%s if (c_%s[i] != %s) %s", each, p.Name, p.Kind.Null, giveBack)
		return "c_" + p.Name
	}
	w.array(p, toC(p, p.Name+"[i]"))
	if p.Direction == api.InOut {
		w.then("%s %s", each, giveBack)
	}
	return "c_" + p.Name
}

// array makes p's copy, of n_ elements, from an expression for element i.
func (w *wrapper) array(p *api.Param, element string) {
	w.first("int64_t n_%s = %s;", p.Name, w.length(p))
	w.first("%s *c_%s = hb_take(&scratch, n_%[2]s, sizeof(%[1]s));", w.Type(p), p.Name)
	w.first("for (int64_t i = 0; i < n_%s; i++) c_%[1]s[i] = %s;", p.Name, element)
}

const atRoot = "hb_is_root(hb_Comm_f2c(*comm), *root)"

// length returns how many elements of the array p the call looks at.
func (w *wrapper) length(p *api.Param) string {
	length := "*" + p.Length
	switch p.Length {
	case "comm":
		length = "hb_peers(hb_Comm_f2c(*comm))"
	case "inedges", "outedges":
		length = fmt.Sprintf("hb_neighbours(hb_Comm_f2c(*comm), %t)", p.Length == "inedges")
	}
	if p.RootOnly {
		return atRoot + " ? " + length + " : 0"
	}
	if buffer := w.InPlaceBufferOf(p); buffer != nil {
		return w.arguments[buffer.Name] + " == MPI_IN_PLACE ? 0 : " + length
	}
	return length
}

func (w *wrapper) buffer(p *api.Param) string {
	name := p.Name
	switch {
	case !isBuffer(p):
		return name
	case !w.descriptors:
		return "hb_buffer(" + name + ")"
	case w.onlyLocates():
	case !w.Async:
		w.first("void *c_%s = hb_copy_in(&scratch, %[1]s);", name)
		if p.Direction != api.In {
			w.then("hb_copy_out(%s, c_%[1]s);", name)
		}
		return "c_" + name
	case w.ownsDatatype(p):
		count, datatype := p.Parts[0], p.Parts[1]
		w.first("HB_SECTION c_%s = hb_describe(%[1]s, *%s, hb_Type_f2c(*%s));", name, count, datatype)
		w.arguments[count], w.arguments[datatype] = "c_"+name+".count", "c_"+name+".datatype"
		w.refusals = append(w.refusals, refusal{"c_" + name + ".refusal", name, "c_" + name + ".refusal"})
	default:
		w.refusals = append(w.refusals, refusal{"!hb_is_contiguous(" + name + ")", name, "NULL"})
	}
	return "hb_buffer(" + name + "->first)"
}

// onlyLocates reports whether the call wants no more of its buffer than where it starts.
func (w *wrapper) onlyLocates() bool {
	return slices.Contains([]string{"Get_address", "Free_mem", "Win_detach"}, w.Name) || strings.HasSuffix(w.Name, "_end")
}

// ownsDatatype reports whether a count and a datatype describe all of the buffer p, and nothing else.
func (w *wrapper) ownsDatatype(p *api.Param) bool {
	return p.Kind.Name == "data" && !w.has(func(q *api.Param) bool { return q != p && slices.Contains(q.Parts, p.Parts[1]) })
}

func (w *wrapper) address(p *api.Param) string {
	switch {
	case isDetached(p) && w.style == classic:
		w.first("(void)%s;", p.Name)
		return "&(void *){ NULL }"
	case p.Kind.Name == "pointer":
		return p.Name
	}
	w.first("MPI_Aint c_%s = 0;", p.Name)
	w.then("if (%s) *%s = c_%[2]s;", w.found(), p.Name)
	return "&c_" + p.Name
}

func (w *wrapper) text(p *api.Param) string {
	name := p.Name
	switch {
	case p.Direction == api.In:
		trim := "hb_text"
		if w.Chapter == "info" || w.Chapter == "dynamic" { // where the standard strips leading blanks too
			trim = "hb_stripped_text"
		}
		w.first("char *c_%s = %s(&scratch, %[1]s, %[1]s_length);", name, trim)
	case p.Kind.Name == "chars":
		w.sizedText(p, w.Param(p.Parts[0]))
	default:
		w.first("char *c_%s = hb_text_room(&scratch, %s);", name, p.Length)
		result := ""
		if q := w.StrlenOf(p); q != nil {
			result = "*" + q.Name + " = "
		}
		w.then("if (code == MPI_SUCCESS) %shb_return_text(%s, %[2]s_length, c_%[2]s);", result, name)
	}
	return "c_" + name
}

// sizedText converts an output string, and the parameter that says how much of it is wanted.
func (w *wrapper) sizedText(p, size *api.Param) {
	w.first("char *c_%s = hb_text_room(&scratch, *%s);", p.Name, size.Name)
	w.then("if (%s && *%s > 0) hb_return_text(%s, %[3]s_length, c_%[3]s);", w.found(), size.Name, p.Name)
	if size.Kind.Name == "bufsize" {
		w.first("int c_%s = *%[1]s + (*%[1]s > 0 && *%[1]s < INT_MAX);", size.Name)
		w.then("if (%s) *%s = c_%[2]s - 1;", w.found(), size.Name)
		w.arguments[size.Name] = "&c_" + size.Name
	}
}

func (w *wrapper) texts(p *api.Param) string {
	function := map[string]string{"command": "hb_texts", "args": "hb_argv", "argslist": "hb_argvs"}[p.Kind.Name]
	count := ""
	if p.Length != "" {
		count = ", *" + p.Length
	}
	w.first("%s*c_%s = %s ? %s(&scratch, %[2]s, %[2]s_length%[5]s) : NULL;", p.Kind.C, p.Name, atRoot, function, count)
	return "c_" + p.Name
}
