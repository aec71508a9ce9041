// Package gentest has what the tests of the generators share.
package gentest

import (
	"strings"
	"testing"
)

// FunctionHas checks that the function which starts with head, in generated Go or C, has the
// steps in their order. It returns the rest of the function after head.
func FunctionHas(t testing.TB, source, head string, steps []string) string {
	t.Helper()
	_, body, _ := strings.Cut(source, head)
	body, _, _ = strings.Cut(body, "\n}\n")
	rest, found := body, false
	for _, step := range steps {
		if _, rest, found = strings.Cut(rest, step); !found {
			t.Errorf("%s is missing or too early in\n%s%s", step, head, body)
			break
		}
	}
	return body
}
