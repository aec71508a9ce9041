package mpit

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
)

// A logger is a callback that writes down its calls.
type logger struct {
	program.Callback
	name   string
	log    *[]string
	during func()
}

func (w logger) Event(_, _ uintptr, _ int, _ uintptr) {
	if w.during != nil {
		w.during()
	}
	*w.log = append(*w.log, w.name)
}

func (w logger) EventFree(uintptr, int, uintptr) { *w.log = append(*w.log, w.name) }

func (w logger) EventsDropped(count int, _ uintptr, _ int, _ uintptr) {
	*w.log = append(*w.log, fmt.Sprint(count, " dropped"))
}

func TestAnEventGoesToTheLeastSafeCallbackThatIsSafeEnough(t *testing.T) {
	var log []string
	oneCaller := true
	attached.Store(&attachment{oneCaller: func() bool { return oneCaller }})
	defer attached.Store(nil)
	l := arg.Must(MPI_T_event_handle_alloc(0, 0, nil))
	register := func(safety int, w logger) {
		w.log = &log
		arg.Must(0, errors.Join(MPI_T_event_register_callback(l, safety, nil, 0, w), MPI_T_event_set_dropped_handler(l, w)))
	}
	register(MPI_T_CB_REQUIRE_NONE, logger{name: "plain"})
	l.deliver(0)
	oneCaller = false
	l.deliver(0)
	l.deliver(0)
	register(MPI_T_CB_REQUIRE_THREAD_SAFE, logger{name: "safe"})
	l.deliver(0)
	oneCaller = true
	l.deliver(0)

	// A callback may free its own registration, which then lasts until it returns.
	register(MPI_T_CB_REQUIRE_NONE, logger{name: "last", during: func() {
		arg.Must(0, MPI_T_event_handle_free(l, 0, logger{name: "freed", log: &log}))
	}})
	l.deliver(0)
	l.deliver(0)
	if want := []string{"plain", "2 dropped", "safe", "plain", "last", "freed"}; !slices.Equal(log, want) {
		t.Errorf("got %q, want %q", log, want)
	}
	if code := Code(arg.Try(func() { AsRegistration("", l.handle) })); code != MPI_T_ERR_INVALID_HANDLE {
		t.Errorf("the freed handle gave code %d", code)
	}
}

func TestAConvertersRefusalGetsTheInterfacesOwnCode(t *testing.T) {
	for want, convert := range map[int32]func(){
		MPI_T_ERR_INVALID:         func() { arg.String("name", 0) },
		MPI_T_ERR_NOT_INITIALIZED: NeedTools,
		MPI_T_ERR_INVALID_SESSION: func() { AsPvarSession("", enumerationOf("a handle of another type").handle) },
	} {
		if code := Code(arg.Try(convert)); code != want {
			t.Errorf("got %s, want %s", ErrorText(int(code)), ErrorText(int(want)))
		}
	}
}
