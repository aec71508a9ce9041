package main

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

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

// An addedCode is a class or code of the program's own.
type addedCode struct {
	class mpierr.Class // a class is its own
	text  string
	codes int // that a class has, besides itself
}

var added struct {
	sync.Mutex
	codes map[int]*addedCode
	count int
}

// findAdded needs the lock.
func findAdded(name string, code int) *addedCode {
	entry := added.codes[code]
	if entry == nil {
		refuse(mpierr.Arg, "%s is %d, which is not a code that the program has added", name, code)
	}
	return entry
}

// addCode needs the lock.
func addCode(entry *addedCode) int {
	if added.codes == nil {
		added.codes = map[int]*addedCode{}
	}
	added.count++
	code := MPI_ERR_LASTCODE + added.count
	added.codes[code] = entry
	attributes.lastUsedCode.Store(int32(code))
	return code
}

// countCodes needs the lock.
func countCodes(class mpierr.Class, change int) {
	if entry := added.codes[int(class)]; entry != nil {
		entry.codes += change
	}
}

// lookUpCode returns what the program said about code, if it added it.
func lookUpCode(code int) (addedCode, bool) {
	added.Lock()
	defer added.Unlock()
	if entry := added.codes[code]; entry != nil {
		return *entry, true
	}
	return addedCode{class: mpierr.Class(code)}, false
}

func classOfCode(code int) mpierr.Class {
	entry, _ := lookUpCode(code)
	return entry.class
}

func describeCode(code int) string {
	if entry, _ := lookUpCode(code); entry.text != "" {
		return fmt.Sprintf("error code %d: %s", code, entry.text)
	}
	return fmt.Sprintf("error code %d", code)
}

// callbackError turns what a callback returned into the error of the call that ran it.
func callbackError(what string, code int) error {
	if code == MPI_SUCCESS {
		return nil
	}
	class := mpierr.Class(code)
	if _, found := lookUpCode(code); !found && !class.Predefined() {
		class = mpierr.Other
	}
	return mpierr.New(class, "%s returned %s", what, describeCode(code))
}

func errUnknownCode(code int) error {
	return mpierr.New(mpierr.Arg, "errorcode is %d, which is not an error code", code)
}

func mpiErrorClass(code int) (int, error) {
	entry, found := lookUpCode(code)
	if !found && !entry.class.Predefined() && toolErrors[code] == "" && code != MPI_ERR_LASTCODE {
		return MPI_ERR_UNKNOWN, errUnknownCode(code)
	}
	return int(entry.class), nil
}

func mpiErrorString(code int) (string, error) {
	entry, found := lookUpCode(code)
	switch {
	case found:
		return entry.text, nil
	case toolErrors[code] != "":
		return toolErrors[code], nil
	case code == MPI_ERR_LASTCODE: // no call returns it, but the standard lists it as a class
		return "MPI_ERR_LASTCODE: last error code", nil
	case !entry.class.Predefined():
		return "", errUnknownCode(code)
	}
	text := entry.class.Name() + ": " + entry.class.Error()
	if f := latestFailure[code].Load(); f != nil {
		text += "; most recently on " + f.Error()
	}
	return text, nil
}

func mpiAddErrorClass() (int, error) {
	added.Lock()
	defer added.Unlock()
	entry := new(addedCode)
	entry.class = mpierr.Class(addCode(entry))
	return int(entry.class), nil
}

func mpiAddErrorCode(class int) (int, error) {
	added.Lock()
	defer added.Unlock()
	if c := mpierr.Class(class); !c.Predefined() && findAdded("errorclass", class).class != c {
		return 0, mpierr.New(mpierr.Arg, "errorclass is %d, which is a code and not a class", class)
	}
	countCodes(mpierr.Class(class), 1)
	return addCode(&addedCode{class: mpierr.Class(class)}), nil
}

func mpiAddErrorString(code int, text string) error {
	if len(text) >= MPI_MAX_ERROR_STRING {
		return mpierr.New(mpierr.Arg, "string has %d bytes, but the limit is %d", len(text), MPI_MAX_ERROR_STRING-1)
	}
	added.Lock()
	defer added.Unlock()
	findAdded("errorcode", code).text = text
	return nil
}

func mpiRemoveErrorString(code int) error { return mpiAddErrorString(code, "") }

func mpiRemoveErrorCode(code int) error {
	added.Lock()
	defer added.Unlock()
	if int(findAdded("errorcode", code).class) == code {
		return mpierr.New(mpierr.Arg, "errorcode is %d, which is a class: use MPI_Remove_error_class", code)
	}
	return removeCode("errorcode", code)
}

// removeCode needs the lock.
func removeCode(name string, code int) error {
	if added.codes[code].text != "" {
		return mpierr.New(mpierr.Arg, "%s %d still has a string: call MPI_Remove_error_string first", name, code)
	}
	class := added.codes[code].class
	delete(added.codes, code)
	countCodes(class, -1)
	return nil
}

func mpiRemoveErrorClass(class int) error {
	added.Lock()
	defer added.Unlock()
	if int(findAdded("errorclass", class).class) != class {
		return mpierr.New(mpierr.Arg, "errorclass is %d, which is a code: use MPI_Remove_error_code", class)
	}
	if added.codes[class].codes > 0 {
		for code, entry := range added.codes {
			if int(entry.class) == class && code != class {
				return mpierr.New(mpierr.Arg, "errorclass %d still has the code %d", class, code)
			}
		}
	}
	return removeCode("errorclass", class)
}
