package rma

import (
	"errors"
	"testing"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

func TestCallsThatNeedAFailedTargetGiveItsError(t *testing.T) {
	const length, toldAt = 20_000, 50 * time.Millisecond
	died, data, all := errors.New("the rank has died"), ints(make([]int, length)), Place{1, 0, length, ints(nil).Type}
	for name, call := range map[string]func(w *Window) error{
		"flush": func(w *Window) error {
			return errors.Join(w.Lock(1, false, NoCheck), w.Put(data, all, nil), w.Flush(1, false))
		},
		"request": func(w *Window) error {
			check(w.Lock(1, false, NoCheck))
			var pending comm.Request
			r := must(w.Started(&pending, w.Get(data, all, &pending)))
			_, err := r.Wait()
			return err
		},
		"lock":  func(w *Window) error { return errors.Join(w.Lock(1, true, 0), w.Unlock(1)) },
		"start": func(w *Window) error { return w.Start(w.group, 0) },
		"wait":  func(w *Window) error { return errors.Join(w.Post(w.group, 0), w.Wait()) },
	} {
		for seed := range uint64(8) {
			dead := false
			check(p2ptest.Harsh(seed, 2).RunKilling(1, toldAt, died, func(e *p2p.Engine, p *sim.Process) {
				NewService(e, uint64(e.Self()), ownsocket.Namespace{})
				world := comm.NewProcess(e, 2, coll.Machine{}).World()
				w := must(New(world, Plan{Flavor: Created, Shape: Shape{8 * length, 8}, Base: unsafe.Pointer(&make([]int, length)[0])}))
				if e.Self() == 1 {
					must(world.Recv(ints(nil), 0, 0))
					dead = true
					return
				}
				_ = world.Send(ints(nil), 1, 0, comm.Standard) // the receiver may die before it has answered
				for !dead || seed%2 == 0 && p.Now() < 2*toldAt {
					p.Compute(time.Millisecond)
				}
				if err := call(w); !errors.Is(err, died) {
					t.Errorf("seed %d: the %s gave %v", seed, name, err)
				}
			}))
		}
	}
}
