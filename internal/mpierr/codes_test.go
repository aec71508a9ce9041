package mpierr

import (
	"strings"
	"testing"
)

func TestAddedCodesAreRemovedInTheReverseOrder(t *testing.T) {
	var c Codes
	class := c.AddClass()
	code, _ := c.AddCode(class)
	_, inCode := c.AddCode(code)
	_, inNothing := c.AddCode(code + 1)
	_ = c.SetText(code, "the disk is on fire")
	if got, added := c.Lookup(code); !added || got.Class != Class(class) || got.Text != "the disk is on fire" || class != LastCode+1 {
		t.Fatalf("code %d of class %d is %+v", code, class, got)
	}
	for i, step := range []struct {
		err  error
		want string
	}{
		{inCode, "a code and not a class"},
		{inNothing, "not a code that the program has added"},
		{c.SetText(int(IO), "mine"), "not a code that the program has added"},
		{c.RemoveCode(class), "use MPI_Remove_error_class"},
		{c.RemoveClass(code), "use MPI_Remove_error_code"},
		{c.RemoveClass(class), "still has the code 16385"},
		{c.RemoveCode(code), "still has a string"},
		{c.SetText(code, ""), ""},
		{c.RemoveCode(code), ""},
		{c.RemoveClass(class), ""},
		{c.RemoveClass(class), "not a code that the program has added"},
	} {
		if (step.err == nil) != (step.want == "") || step.err != nil && (ClassOf(step.err) != Arg || !strings.Contains(step.err.Error(), step.want)) {
			t.Errorf("step %d gave %v, want %q", i, step.err, step.want)
		}
	}
	if again, _ := c.AddCode(int(IO)); again != code+1 {
		t.Errorf("%d follows %d", again, code)
	}
}
