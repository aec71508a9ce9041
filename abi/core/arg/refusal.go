// Package arg reads a C call's plain arguments, and stores its results: numbers, strings, arrays and
// pointers. An address is a uintptr until it has been checked.
//
// A converter that meets a bad argument refuses it, by a panic that ends the call with an error.
// That keeps converters free of error results, and so small enough to inline.
package arg

import "github.com/highball-mpi/highball/internal/mpierr"

// A Refusal is the panic that carries the error of a bad argument out of the call.
type Refusal struct{ Err error }

// Refuse ends the call with an error.
func Refuse(class mpierr.Class, format string, args ...any) {
	panic(Refusal{mpierr.New(class, format, args...)})
}

// RefuseNull refuses the named pointer. Its panic is inlined, so the compiler sees that it never returns.
func RefuseNull(name string) { panic(nullRefusal(name)) }

//go:noinline
func nullRefusal(name string) any {
	return Refusal{mpierr.New(mpierr.Arg, "%s is a null pointer", name)}
}

// RefuseNegative refuses the named number.
func RefuseNegative(class mpierr.Class, name string, value int) {
	panic(negativeRefusal(class, name, value))
}

//go:noinline
func negativeRefusal(class mpierr.Class, name string, value int) any {
	return Refusal{mpierr.New(class, "%s is %d, but must not be negative", name, value)}
}

// Must returns the result of a function that has not failed, and else ends the call with its error.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(Refusal{err})
	}
	return result
}

// Try converts arguments and returns their refusal, for a rank that must first tell the others of it,
// or they would wait.
func Try(convert func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Refusal:
			err = cause.Err
		default:
			panic(cause)
		}
	}()
	convert()
	return nil
}
