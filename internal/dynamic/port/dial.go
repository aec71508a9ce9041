package port

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Dial returns a connection to a port, from this network stack, once its owner has accepted.
func Dial(ctx context.Context, stack, name string) (net.Conn, error) {
	a, err := parse(name)
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	switch {
	case a.stack == stack:
		if conn, err = a.dial(ctx, "unix", a.socket()); errors.Is(err, unix.ECONNREFUSED) {
			return nil, mpierr.New(mpierr.Port, "no port of that name is open")
		}
	case len(a.tcp) == 0:
		return nil, mpierr.New(mpierr.Port, "the port is on another host or in another network namespace, and was opened for that alone")
	default:
		conn, err = a.dialAll(ctx)
	}
	if err != nil && a.stack == stack && ctx.Err() != nil { // the port is there, but its owner is slow
		return nil, errNotAccepted()
	} else if err != nil && a.stack != stack {
		return nil, mpierr.New(mpierr.Port, "can't reach the port, which is on another host or in another network namespace: %w", err)
	} else if err != nil {
		return nil, mpierr.New(mpierr.Port, "can't reach the port: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err = awaitAck(conn); !stop() {
		return nil, errNotAccepted()
	}
	if err != nil || sendAck(conn) != nil {
		_ = conn.Close()
		return nil, mpierr.New(mpierr.Port, "the port was closed before its owner accepted")
	}
	return conn, nil
}

func errNotAccepted() error {
	return mpierr.New(mpierr.Port, "the port's owner did not accept in time; the info key timeout, or connect_timeout, can give it longer")
}

func (a address) dial(ctx context.Context, network, at string) (net.Conn, error) {
	conn, err := descriptor.Dial(ctx, &net.Dialer{Timeout: patience}, network, at)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err = prove(conn, a.secret, calling); !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	return conn, nil
}

// dialAll tries every address at once, and keeps the first that proves the secret.
func (a address) dialAll(ctx context.Context) (winner net.Conn, err error) {
	type result struct {
		conn net.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan result)
	for _, at := range a.tcp {
		go func() {
			conn, err := a.dial(ctx, "tcp", at)
			results <- result{conn, err}
		}()
	}
	var failures []string
	for range a.tcp {
		switch r := <-results; {
		case r.err != nil:
			failures = append(failures, r.err.Error())
		case winner == nil:
			winner = r.conn
			cancel()
		default:
			_ = r.conn.Close()
		}
	}
	if winner == nil {
		return nil, errors.New(strings.Join(failures, "; "))
	}
	return winner, nil
}
