package param

import (
	"cmp"
	"fmt"
	"strings"
)

// Listing describes every parameter and its value in v, for a terminal.
func Listing(v Values) string {
	var text []byte
	for _, p := range All() {
		text = fmt.Appendf(text, "%s = %s\n    %s\n    Takes %s. The default is %s.\n",
			p.Name, p.Format(v), strings.ReplaceAll(p.Help, ". ", ".\n    "), p.Range(), cmp.Or(p.Default, "empty"))
		for _, a := range p.aliases {
			text = fmt.Appendf(text, "    Its alias %s takes %s.\n", a.name, a.kind.describe())
		}
		text = append(text, '\n')
	}
	return string(text) + "Set one with mpirun --mca NAME VALUE, with " + EnvPrefix + "NAME in the environment,\n" +
		"or with a line NAME = VALUE in ~" + userFile + ".\n"
}
