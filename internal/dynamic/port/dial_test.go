package port

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"
)

func TestATimeoutDuringTheProofBlamesTheOwner(t *testing.T) {
	a := address{secret: t.TempDir(), stack: "here"}
	mute, err := net.Listen("unix", a.socket())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = mute.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := Dial(ctx, a.stack, a.String()); err == nil || !strings.Contains(err.Error(), "did not accept in time") {
		t.Errorf("got %v", err)
	}
}
