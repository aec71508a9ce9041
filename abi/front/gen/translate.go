package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// mends has what a call does last if it succeeds, for results that no kind describes.
var mends = map[string]string{
	"Get_version":          "*version = ABI_VERSION, *subversion = ABI_SUBVERSION",
	"Abi_get_version":      "*abi_major = *abi_minor = -1", // the standard's way to say "not my ABI"
	"Abi_get_fortran_info": "hb_mend_fortran_info(s_info)",
	"Get_library_version":  "hb_mend_library_version(version, resultlen)",
	"Status_get_source":    "*source = status->MPI_SOURCE",
	"Status_get_tag":       "*tag = status->MPI_TAG",
	"Status_get_error":     "*error = status->MPI_ERROR",
	"Type_get_contents":    "hb_mend_contents((uintptr_t)s_datatype, array_of_integers)",
	"Type_get_contents_c":  "hb_mend_contents((uintptr_t)s_datatype, array_of_integers)",
	"Get_address":          "*address = (MPI_Aint)location", // also of a sentinel
	"Add_error_class":      "hb_last_used_code = *errorclass",
	"Add_error_code":       "hb_last_used_code = *errorcode",
	"Error_class":          "*errorclass = s_errorclass == s_errorcode ? errorcode : *errorclass", // classes that the standard lacks
}

// expand puts p's name in place of each $.
func expand(p *api.Param, format string, args ...any) string {
	return strings.ReplaceAll(fmt.Sprintf(format, args...), "$", p.Name)
}

func (c *call) first(p *api.Param, format string, args ...any) {
	c.before = append(c.before, expand(p, format, args...))
}

func (c *call) then(p *api.Param, format string, args ...any) {
	c.after = append(c.after, expand(p, format, args...))
}

// pass translates p, which is passed by value.
func (c *call) pass(p *api.Param, ctype, format string, args ...any) {
	c.values = append(c.values, expand(p, "%s s_$ = (%[1]s)(%s);", ctype, fmt.Sprintf(format, args...)))
	c.core[p] = "s_" + p.Name
}

// translate adds what p's kind needs on the way to the core and back.
func (c *call) translate(p *api.Param) {
	switch k := p.Kind; {
	case c.Base == "Abort": // its code is an exit status, and its communicator is ignored
		if k.Shape == api.Handle {
			c.pass(p, k.C, "hb_comm_in($)")
		}
	case k.Name == "weight":
		c.passNamed(p, "const int *", "MPI_UNWEIGHTED", "MPI_WEIGHTS_EMPTY")
	case k.Name == "viewdisp":
		c.passNamed(p, k.C, "MPI_DISPLACEMENT_CURRENT")
	case k.Name == "pvar" && p.ByValue():
		c.passNamed(p, k.C, "MPI_T_PVAR_ALL_HANDLES")
	case k.Name == "errcodes": // only the root was told how many there are
		c.then(p, "if (code == MPI_SUCCESS || code == MPI_ERR_SPAWN) hb_mend_errcodes($, hb_array_length((uintptr_t)s_comm, HB_LENGTH_SPAWNED));")
	case k.Name == "object":
		c.first(p, "uintptr_t s_$ = $ ? hb_comm_in(*(abi_Comm *)$) : 0;")
		c.core[p] = expand(p, "($ ? &s_$ : 0)")
	case k.Shape == api.Number:
		c.translateNumber(p)
	case k.Shape == api.Handle && !k.IsToolHandle():
		c.translateHandle(p)
	case k.Shape == api.Status:
		c.translateStatus(p)
	case k.Shape == api.Memory && k.Named != "":
		c.pass(p, "void *", "hb_buffer_in($)")
	case k.Shape == api.Address:
		c.translateAddress(p)
	case k.Shape == api.Text && p.Length != "":
		c.translateString(p)
	case k.Shape == api.Callback:
		var names []string
		for _, constant := range c.Constants {
			if k.Names(constant.Name) {
				names = append(names, constant.Name)
			}
		}
		c.passNamed(p, "const void *", names...)
	}
}

// passNamed translates a value that may be one of a few constants.
func (c *call) passNamed(p *api.Param, ctype string, names ...string) {
	var choices string
	for _, name := range names {
		if constant, ok := c.Constant(name); ok && (constant.Symbol != "" || constant.Value != constant.Standard) {
			choices += fmt.Sprintf("$ == (%s)ABI_%s ? (%[1]s)%[3]s : ", ctype, strings.TrimPrefix(name, "MPI_"), name)
		}
	}
	if choices != "" {
		c.pass(p, ctype, "%s(%s)$", choices, ctype)
	}
}

// length returns the expression for the length of an array, which is 0 where it is ignored.
func (c *call) length(p *api.Param) string {
	source, reduction := p.LengthSource()
	length := source
	switch {
	case slices.Contains(api.CommLengths, p.Length):
		length = "hb_array_length((uintptr_t)s_comm, HB_LENGTH_" + strings.ToUpper(p.Length) + ")"
	case reduction == "sum":
		length = fmt.Sprintf("hb_sum(%s, %s)", source, c.Param(source).Length)
	case c.Param(source).Direction != api.In:
		length = fmt.Sprintf("(%s ? *%[1]s : 0)", source)
	}
	if p.RootOnly {
		return "hb_is_root((uintptr_t)s_comm, s_root) ? " + length + " : 0"
	}
	if buffer := c.InPlaceBufferOf(p); buffer != nil {
		return "s_" + buffer.Name + " == MPI_IN_PLACE ? 0 : " + length
	}
	return length
}

func (c *call) translateNumber(p *api.Param) {
	translation := c.translation(p.Kind)
	switch {
	case translation == "":
	case p.ByValue():
		c.pass(p, "int", "%s_in($)", translation)
	case !p.IsArray():
		start := "HB_UNSET"
		if p.Direction == api.InOut {
			start = "$ ? " + translation + "_in(*$) : HB_UNSET"
		}
		c.first(p, "int s_$ = %s;", start)
		c.then(p, "if (s_$ != HB_UNSET) *$ = %s_out(s_$);", translation)
		c.core[p] = expand(p, "($ ? &s_$ : 0)")
	case p.Direction == api.Out:
		c.array(p, "ints", "hb_ints_room(&s_$, $, %s);", "hb_ints_out(&s_$, %s, "+translation+"_out);")
	default:
		c.array(p, "ints", "hb_ints_in(&s_$, $, %s, "+translation+"_in);", "hb_ints_out(&s_$, %s, "+translation+"_out);")
	}
}

// array translates p through a struct of that name. The first statement takes the length, and
// the second where the results go.
func (c *call) array(p *api.Param, structure, begin, end string) {
	results := "$"
	if p.Direction == api.In {
		results = "0"
	}
	c.first(p, "struct hb_%s s_$;", structure)
	c.first(p, begin, c.length(p))
	c.then(p, end, results)
	c.core[p] = "s_" + p.Name + ".all"
}

func (c *call) translateHandle(p *api.Param) {
	translation := "hb_handle"
	if p.Kind.Name == "comm" || p.Kind.Name == "request" || p.Kind.Name == "file" {
		translation = "hb_" + p.Kind.Name
	}
	switch {
	case p.ByValue():
		c.pass(p, p.Kind.C, "%s_in($)", translation)
	case !p.IsArray():
		start := "HB_NO_HANDLE"
		if p.Direction == api.InOut {
			start = "$ ? " + translation + "_in(*$) : HB_NO_HANDLE"
		}
		c.first(p, "uintptr_t s_$ = %s, old_$ = s_$;", start)
		c.then(p, "if (s_$ != old_$) *$ = (%s)%s_out(s_$);", own(p.Kind.C), translation)
		c.core[p] = expand(p, "($ ? &s_$ : 0)")
		if p.Kind.Name == "info" && strings.HasSuffix(c.Base, "_info") {
			c.then(p, "if (code == MPI_SUCCESS && s_$ != old_$) hb_mend_info(s_$);")
		}
	case p.Direction == api.Out:
		c.array(p, "handles", "hb_handles_room(&s_$, $, %s);", "hb_handles_out(&s_$, %s);")
	default:
		c.array(p, "handles", translation+"s_in(&s_$, $, %s);", translation+"s_out(&s_$, %s);")
	}
}

func (c *call) translateStatus(p *api.Param) {
	if p.IsArray() {
		c.array(p, "statuses", "hb_statuses_room(&s_$, $, %s);", "hb_statuses_out(&s_$, %s);")
		return
	}
	begin := "in"
	if p.Direction == api.Out {
		begin = "room"
	}
	c.first(p, "MPI_Status room_for_$, *s_$ = hb_status_%s(&room_for_$, (const abi_Status *)$);", begin)
	if p.Direction != api.In {
		c.then(p, "hb_status_out(s_$, (abi_Status *)$);")
	}
	c.core[p] = "s_" + p.Name
}

func (c *call) translateAddress(p *api.Param) {
	if _, ok := c.Constant("MPI_BUFFER_AUTOMATIC"); ok && p.Kind.Names("MPI_BUFFER_AUTOMATIC") {
		c.then(p, "if (code == MPI_SUCCESS && *(void **)$ == MPI_BUFFER_AUTOMATIC) *(void **)$ = ABI_BUFFER_AUTOMATIC;")
	}
	for _, key := range c.Params {
		if key.Kind.Name == "keyval" {
			c.then(p, "if (code == MPI_SUCCESS && *flag) hb_mend_attribute(s_%s, $, caller);", key.Name)
		}
	}
}

// translateString gives the core room for a result that is longer than this ABI allows.
func (c *call) translateString(p *api.Param) {
	limit, ok := c.Constant(p.Length)
	if !ok || limit.Value >= limit.Standard {
		return
	}
	length := "0"
	if q := c.StrlenOf(p); q != nil {
		length = q.Name
	}
	c.first(p, "char s_$[%s];", p.Length)
	c.then(p, "if (code == MPI_SUCCESS) hb_string_out(s_$, $, %d, %s);", limit.Value, length)
	c.core[p] = expand(p, "($ ? s_$ : 0)")
}
