package iotask_test

import (
	"sync"
	"testing"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file/iotask"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

// startJob returns the worlds of a job on real shared memory. Its ranks make no asynchronous progress.
func startJob(t *testing.T, ranks int) (worlds []*comm.Comm) {
	name, local := bootstrap.NewName(), []int{0, 1}[:ranks]
	for id := range ranks {
		memory, err := shm.New(shm.Config{Job: name, Self: id, Local: local, PoolSize: 1 << 20, InProcess: true, Oversubscribed: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = memory.Close() })
		e := p2p.New(memory, p2p.Config{Self: id, Size: ranks, UnexpectedLimit: 1 << 20, EagerLimit: 1 << 10})
		worlds = append(worlds, comm.NewProcess(e, ranks, coll.Machine{}).World())
	}
	return worlds
}

// echo receives a number from rank 1, and returns it as the size in its status.
func echo(task *iotask.Task) comm.Status {
	number := []int{0}
	_, err := task.Wait(task.Receive(datatype.BytesOf(number), 1, 0))
	return comm.Status{Size: number[0], Err: err}
}

func TestTasksRunInOrderWhetherWaitedForOrPolled(t *testing.T) {
	const tasks = 30
	worlds := startJob(t, 2)
	queue := iotask.NewQueue(worlds[0])
	var requests []comm.Request
	for range tasks {
		requests = append(requests, queue.Start(echo))
	}
	if _, done, _ := requests[0].Test(); done || queue.Idle() {
		t.Fatal("a task has ended before its message was sent")
	}
	var peer sync.WaitGroup
	defer peer.Wait()
	peer.Go(func() {
		task := iotask.Inline(worlds[1])
		for i := range tasks {
			if _, err := task.Wait(task.Send(datatype.BytesOf([]int{i}), 0, 0)); err != nil {
				t.Error(err)
			}
		}
	})
	for i := range requests {
		if i == 20 {
			if queue.Drain(); !queue.Idle() {
				t.Error("tasks are left after Drain")
			}
		}
		for done := i%2 == 0; !done; {
			_, done, _ = requests[i].Peek()
		}
		if status, err := requests[i].Wait(); status.Size != i || err != nil {
			t.Errorf("task %d got message %d: %v", i, status.Size, err)
		}
	}
}

func TestQueuedTasksMakeCollectives(t *testing.T) {
	var ranks sync.WaitGroup
	defer ranks.Wait()
	for _, world := range startJob(t, 2) {
		ranks.Go(func() {
			all := []int{0, 0}
			all[world.Rank()] = 10 + world.Rank()
			request := iotask.NewQueue(world).Start(func(task *iotask.Task) comm.Status {
				return comm.Status{Err: task.Collective(&coll.Call{Kind: coll.Allgather, For: coll.FileWriteAll, InPlace: true, Receive: datatype.BytesOf(all[:1])})}
			})
			if _, err := request.Wait(); err != nil || all[0] != 10 || all[1] != 11 {
				t.Errorf("gathered %v: %v", all, err)
			}
		})
	}
}

// Otherwise a slow disk would make another thread's wait for the next task look like a deadlock.
func TestARankIsBusyWhileAnyThreadRunsATask(t *testing.T) {
	world := startJob(t, 1)[0]
	engine, queue := world.Engine(), iotask.NewQueue(world)
	for range 100 { // either the waiting thread or the queue's goroutine may come first
		busy := false
		request := queue.Start(func(*iotask.Task) comm.Status {
			engine.Lock()
			defer engine.Unlock()
			busy = engine.View().Working()
			return comm.Status{}
		})
		if _, err := request.Wait(); err != nil || !busy {
			t.Fatalf("busy: %t; error: %v", busy, err)
		}
	}
}
