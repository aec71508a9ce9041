package api

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed calls/*.txt
var chapters embed.FS

// Functions returns every function of the API, chapter by chapter.
func Functions() ([]*Function, error) {
	files, err := chapters.ReadDir("calls")
	if err != nil {
		return nil, err
	}
	var all []*Function
	for _, file := range files {
		table, err := chapters.ReadFile("calls/" + file.Name())
		if err != nil {
			return nil, err
		}
		functions, err := ParseChapter(strings.TrimSuffix(file.Name(), ".txt"), string(table))
		if err != nil {
			return nil, err
		}
		all = append(all, functions...)
	}
	return all, nil
}

// ParseChapter returns the functions of one table.
func ParseChapter(chapter, table string) ([]*Function, error) {
	var all []*Function
	for _, e := range entries(table) {
		family, err := parseLine(e)
		if err != nil {
			return nil, fmt.Errorf("%s.txt:%d: %w", chapter, e.line, err)
		}
		for _, f := range family {
			if f.Chapter = chapter; slices.ContainsFunc(all, func(other *Function) bool { return other.Name == f.Name }) {
				return nil, fmt.Errorf("%s.txt:%d: an earlier line already stands for %s", chapter, e.line, f.Symbol())
			}
		}
		all = append(all, family...)
	}
	return all, nil
}

// parseLine returns all the functions that one line stands for.
func parseLine(e entry) ([]*Function, error) {
	head, rest, found := strings.Cut(e.text, ":")
	words := strings.Fields(head)
	if !found || len(words) == 0 {
		return nil, errors.New("want a name and a colon")
	}
	rest, body, _ := strings.Cut(rest, "=>")
	params, result, _ := strings.Cut(rest, "->")
	result, value, _ := strings.Cut(result, "=")
	name := strings.TrimPrefix(words[0], "MPI")
	f := &Function{
		Name: name, Base: name, Section: e.section,
		Result:  kindNamed(cmp.Or(strings.TrimSpace(result), "errorcode")),
		Value:   strings.TrimSpace(value),
		Body:    strings.TrimSpace(body),
		Crosses: value == "",
	}
	if f.Result == nil {
		return nil, fmt.Errorf("unknown kind %q", strings.TrimSpace(result))
	}
	if err := f.parseParams(params); err != nil {
		return nil, err
	}

	f.Anytime = f.IsTool()
	f.Async = slices.ContainsFunc(f.Params, func(p *Param) bool { return p.Kind.Name == "request" && p.Direction == Out })
	switches := map[string]*bool{
		"anytime": &f.Anytime, "hot": &f.Hot, "published": &f.Published, "crossing": &f.Front, "unsupported": &f.Unsupported, "infallible": &f.Infallible,
		"large": &f.Large, "async": &f.Async, "onfile": &f.OnFile, "uncopied": &f.Uncopied, "nof08": &f.NoF08, "native": &f.Native,
	}
	largeSuffixes := []string{"_c"}
	for _, flag := range words[1:] {
		switch flag {
		case "collective":
			if f.Form = Blocking; len(f.Params) == 0 || f.Params[len(f.Params)-1].Name != "comm" {
				return nil, errors.New("a collective's last parameter must be comm")
			}
		case "x":
			largeSuffixes = append(largeSuffixes, "_x")
		case "front":
			f.Front, f.Crosses = true, false
		default:
			if other, found := strings.CutPrefix(flag, "like="); found {
				f.Like = other
				continue
			}
			if switches[flag] == nil {
				return nil, fmt.Errorf("unknown flag %q", flag)
			}
			*switches[flag] = true
		}
	}
	if !slices.ContainsFunc(f.Params, func(p *Param) bool { return p.Kind.Large != "" }) {
		largeSuffixes = nil
	}

	var family []*Function
	for _, form := range f.forms() {
		family = append(family, form)
		for _, suffix := range largeSuffixes {
			large := *form
			large.Name += suffix
			large.Large = true
			family = append(family, &large)
		}
	}
	return family, nil
}

// forms returns f, and for a collective its other two forms.
func (f *Function) forms() []*Function {
	if f.Form != Blocking {
		return []*Function{f}
	}
	info := &Param{Name: "info", Kind: kindNamed("info")}
	request := &Param{Name: "request", Kind: kindNamed("request"), Direction: Out}

	nonblocking, persistent := *f, *f
	nonblocking.Async, persistent.Async = true, true
	nonblocking.Name, nonblocking.Form = "I"+strings.ToLower(f.Name), Nonblocking
	nonblocking.Params = slices.Concat(f.Params, []*Param{request})
	persistent.Name, persistent.Form = f.Name+"_init", Persistent
	persistent.Params = slices.Concat(f.Params, []*Param{info, request})
	return []*Function{f, &nonblocking, &persistent}
}

var paramSyntax = regexp.MustCompile(
	`^(?:(out|inout) )?(?:(\w+):)?(\w+)(?:\(([\w ]+)\))?(?:\[([\w:]+)\])?(?: @(root|involved|leader))?(?: (inplace|inplace@root|ornull))?$`)

// partCounts has the kinds that cannot be read without other parameters.
var partCounts = map[string]int{"bytes": 1, "data": 2, "blocks": 2, "vblocks": 3, "wblocks": 3, "reduction": 1, "strlen": 1, "chars": 1}

func (f *Function) parseParams(list string) error {
	if strings.TrimSpace(list) == "" {
		return nil
	}
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		m := paramSyntax.FindStringSubmatch(text)
		if m == nil {
			return fmt.Errorf("cannot read the parameter %q", text)
		}
		p := &Param{
			Direction: Direction(m[1]), Name: cmp.Or(m[2], m[3]), Kind: kindNamed(m[3]),
			Parts: strings.Fields(m[4]), Length: m[5],
			RootOnly: m[6] == "root", InvolvedOnly: m[6] == "involved", LeaderOnly: m[6] == "leader",
			InPlace: m[7] == "inplace", InPlaceAtRoot: m[7] == "inplace@root", OrNull: m[7] == "ornull",
		}
		if p.Kind == nil {
			return fmt.Errorf("unknown kind %q", m[3])
		}
		if want := partCounts[p.Kind.Name]; len(p.Parts) < want {
			return fmt.Errorf("%s needs %d parameters in parentheses, as kinds.go describes for %s", p.Name, want, p.Kind.Name)
		}
		if p.Kind.Name == "string" && p.Direction == Out && p.Length == "" {
			return fmt.Errorf("%s needs its room in brackets, as in [MPI_MAX_OBJECT_NAME]", p.Name)
		}
		if strings.HasPrefix(p.Length, "last:") && (p.Kind.Shape != Number || p.Kind.Named != "") {
			return fmt.Errorf("%s needs translating for other ABIs, which no front can do with the length %s", p.Name, p.Length)
		}
		if f.Param(p.Name) != nil {
			return fmt.Errorf("two parameters are named %s", p.Name)
		}
		f.Params = append(f.Params, p)
	}
	for _, p := range f.Params {
		for _, name := range p.dependencies() {
			if f.Param(name) == nil {
				return fmt.Errorf("%s needs a parameter named %s", p.Name, name)
			}
		}
	}
	return nil
}

// dependencies names the other parameters without which p cannot be read.
func (p *Param) dependencies() []string {
	names := slices.Clone(p.Parts)
	if p.IsArray() {
		source, _ := p.LengthSource()
		names = append(names, source)
	}
	if p.RootOnly || p.InvolvedOnly || p.InPlaceAtRoot {
		names = append(names, "root", "comm")
	}
	return names
}
