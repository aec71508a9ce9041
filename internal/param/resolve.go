package param

import (
	"fmt"
	"slices"
	"strings"
)

// Setting gives a name a value. A list of settings is in rising order of precedence.
type Setting struct {
	Name, Value string
	Origin      string // goes in front of the name in a message: "--mca ", EnvPrefix or "FILE:LINE: "
}

// Refusal returns the error for a value that is not among those that the name takes.
func (s Setting) Refusal(takes string) error {
	return fmt.Errorf("%s%s can't be %.80q: it takes %s", s.Origin, s.Name, s.Value, takes)
}

// Names returns every name that sets a parameter, Open MPI's included.
func Names() []string {
	var names []string
	for _, p := range All() {
		names = append(names, p.Name)
		for _, a := range p.aliases {
			names = append(names, a.name)
		}
	}
	return append(names, filesName, oldFilesName)
}

// FromEnviron returns the values for a process with this environment.
func FromEnviron(environ []string) (Values, error) {
	settings, err := Gather(environ, nil, nil)
	if err != nil {
		return Values{}, err
	}
	return Resolve(settings)
}

// Gather returns the setting that wins for each name. Those given on a command line beat the
// environment, which beats those from --tune, which beat the parameter files. An empty value
// on the command line or in a file undoes the weaker settings of its name.
func Gather(environ []string, tuned, given []Setting) ([]Setting, error) {
	stronger := slices.Concat(tuned, inEnviron(environ), given)
	var all []Setting
	for _, path := range slices.Backward(files(environ, stronger)) {
		settings, err := path.read()
		if err != nil {
			return nil, err
		}
		all = append(all, settings...)
	}
	var winners []Setting
	seen := make(map[string]bool)
	for _, s := range slices.Backward(append(all, stronger...)) {
		if !seen[s.Name] && s.Value != "" {
			winners = append(winners, s)
		}
		seen[s.Name] = true
	}
	slices.Reverse(winners)
	return winners, nil
}

// inEnviron gives the variables an order, which an environment lacks: a parameter's own name
// beats its aliases.
func inEnviron(environ []string) []Setting {
	var settings []Setting
	for _, entry := range environ {
		setting, ok := strings.CutPrefix(entry, EnvPrefix)
		if name, value, _ := strings.Cut(setting, "="); ok && value != "" {
			settings = append(settings, Setting{name, value, EnvPrefix})
		} else if name == mpichConnectTimeout && value != "" {
			settings = slices.Insert(settings, 0, Setting{"connect_timeout", value, name + ": "})
		}
	}
	if len(settings) > 1 {
		strength := make(map[string]int)
		for _, p := range All() {
			for i, a := range p.aliases {
				strength[a.name] = i - len(p.aliases)
			}
		}
		slices.SortStableFunc(settings, func(a, b Setting) int { return strength[a.Name] - strength[b.Name] })
	}
	return settings
}

// Resolve returns the defaults as changed by settings. It passes over names that set no parameter.
func Resolve(settings []Setting) (Values, error) {
	v := Defaults()
	for _, p := range All() {
		for _, adjusting := range []bool{false, true} {
			for _, s := range settings {
				a, ok := p.under(s.Name)
				if ok && a.adjusts == adjusting && !apply(a.kind, &v, s.Value) {
					return Values{}, s.Refusal(a.kind.describe())
				}
			}
		}
	}
	if err := v.settleNetwork(); err != nil {
		return Values{}, err
	}
	return v, nil
}

// under returns p as it goes by a name, if it does.
func (p Param) under(name string) (alias, bool) {
	for _, a := range p.aliases {
		if a.name == name {
			return a, true
		}
	}
	return alias{name: p.Name, kind: p.kind}, name == p.Name
}

// Export returns the variables that give a rank the values v, which came from settings, whatever
// its host's parameter files say.
func Export(v Values, settings []Setting) []string {
	var variables []string
	for _, p := range All() {
		wasSet := false
		for _, s := range settings {
			a, ok := p.under(s.Name)
			if wasSet = wasSet || ok; ok && a.name != p.Name {
				variables = append(variables, EnvPrefix+s.Name+"="+s.Value)
			}
		}
		if wasSet {
			variables = append(variables, EnvPrefix+p.Name+"="+p.Format(v))
		}
	}
	return append(variables, EnvPrefix+filesName+"="+noFiles)
}
