package bind

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/highball-mpi/highball/abi/core/mpit"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// codeOf returns the code of an error, which is always just its class: many programs compare
// codes with classes directly. The details wait in latestFailure for MPI_Error_string.
func codeOf(err error) int32 { return int32(mpierr.ClassOf(err)) }

// codeForHandler is codeOf, but looks behind MPI_ERR_IN_STATUS to the request that failed.
func codeForHandler(err error) int32 {
	code := codeOf(err)
	for class := mpierr.Buffer; code == MPI_ERR_IN_STATUS && class.Predefined(); class++ {
		if errors.Is(err, class) {
			code = int32(class)
		}
	}
	return code
}

var latestFailure [mpierr.Revoked + 1]atomic.Pointer[failure]

// remember keeps f for MPI_Error_string: under its own class, and for MPI_ERR_IN_STATUS also
// under that of the request that failed.
func (f *failure) remember() {
	for class := mpierr.Buffer; int(class) < len(latestFailure); class++ {
		if errors.Is(f.err, class) {
			latestFailure[class].Store(f)
		}
	}
	if errors.Is(f.err, mpierr.Errhandler) { // which is MPI_ERR_ARG in Open MPI's ABI
		latestFailure[mpierr.Arg].Store(f)
	}
}

var addedCodes mpierr.Codes

func classOfCode(code int) mpierr.Class {
	entry, _ := addedCodes.Lookup(code)
	return entry.Class
}

func describeCode(code int) string {
	if entry, _ := addedCodes.Lookup(code); entry.Text != "" {
		return fmt.Sprintf("error code %d: %s", code, entry.Text)
	}
	return fmt.Sprintf("error code %d", code)
}

// callbackError turns what a callback returned into the error of the call that ran it.
func callbackError(what string, code int) error {
	if code == MPI_SUCCESS {
		return nil
	}
	class := mpierr.Class(code)
	if _, found := addedCodes.Lookup(code); !found && !class.Predefined() {
		class = mpierr.Other
	}
	return mpierr.New(class, "%s returned %s", what, describeCode(code))
}

func errUnknownCode(code int) error {
	return mpierr.New(mpierr.Arg, "errorcode is %d, which is not an error code", code)
}

func MPI_Error_class(code int) (int, error) {
	entry, found := addedCodes.Lookup(code)
	if !found && !entry.Class.Predefined() && mpit.ErrorText(code) == "" && code != MPI_ERR_LASTCODE {
		return MPI_ERR_UNKNOWN, errUnknownCode(code)
	}
	return int(entry.Class), nil
}

func MPI_Error_string(code int) (string, error) {
	entry, found := addedCodes.Lookup(code)
	switch {
	case found:
		return entry.Text, nil
	case mpit.ErrorText(code) != "":
		return mpit.ErrorText(code), nil
	case code == MPI_ERR_LASTCODE: // no call returns it, but the standard lists it as a class
		return "MPI_ERR_LASTCODE: last error code", nil
	case !entry.Class.Predefined():
		return "", errUnknownCode(code)
	}
	text := entry.Class.Name() + ": " + entry.Class.Error()
	if f := latestFailure[code].Load(); f != nil {
		text += "; most recently on " + f.Error()
	}
	return text, nil
}

// noteAdded makes a new code MPI_LASTUSEDCODE, unless another thread has added a later one.
func noteAdded(code int, err error) (int, error) {
	last := worldAttribute(MPI_LASTUSEDCODE)
	for old := last.Load(); int(old) < code && !last.CompareAndSwap(old, int32(code)); {
		old = last.Load()
	}
	return code, err
}

func MPI_Add_error_string(code int, text string) error {
	if len(text) >= MPI_MAX_ERROR_STRING {
		return mpierr.New(mpierr.Arg, "string has %d bytes, but the limit is %d", len(text), MPI_MAX_ERROR_STRING-1)
	}
	return addedCodes.SetText(code, text)
}

func MPI_Add_error_class() (int, error)         { return noteAdded(addedCodes.AddClass(), nil) }
func MPI_Add_error_code(class int) (int, error) { return noteAdded(addedCodes.AddCode(class)) }
func MPI_Remove_error_string(code int) error    { return addedCodes.SetText(code, "") }
func MPI_Remove_error_code(code int) error      { return addedCodes.RemoveCode(code) }
func MPI_Remove_error_class(class int) error    { return addedCodes.RemoveClass(class) }
