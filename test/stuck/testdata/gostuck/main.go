// Gostuck waits in the way that its argument names. It runs on two ranks.
package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/highball-mpi/highball/mpi"
)

func main() {
	mpi.Main(func(world *mpi.Comm) (err error) {
		peer := 1 - world.Rank()
		switch os.Args[1] {
		case "one-caller":
			mpi.DeclareOneCaller()
			err = receive(world, peer)
		case "receive":
			err = receive(world, peer)
		case "late":
			sent := make(chan error)
			time.AfterFunc(3*time.Second, func() { sent <- mpi.Send(world, []int{0}, peer, 7) })
			err = errors.Join(receive(world, peer), <-sent)
		case "flood":
			err = flood(world, peer)
		}
		if world.Rank() == 0 {
			fmt.Println("finished")
		}
		return err
	})
}

func receive(world *mpi.Comm, peer int) error {
	_, err := mpi.Recv(world, make([]int, 1), peer, 7)
	return err
}

func flood(world *mpi.Comm, peer int) error {
	const messages = 600_000
	word := make([]int, 1)
	for i := range messages {
		word[0] = i
		if err := mpi.Send(world, word, peer, 7); err != nil {
			return err
		}
	}
	for i := range messages {
		if _, err := mpi.Recv(world, word, peer, 7); err != nil || word[0] != i {
			return errors.Join(err, fmt.Errorf("message %d holds %d", i, word[0]))
		}
	}
	return nil
}
