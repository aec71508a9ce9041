package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// writeRecording begins the call's slice of a trace, once its arguments are converted.
func (c *crossing) writeRecording() {
	if c.Anytime { // it may race with the call that opens the recorder
		return
	}
	if c.Name == "Comm_rank" || c.Name == "Comm_size" { // the front asks these itself, and answers most of the program's
		return
	}
	var peer, tag string
	var buffers []string
	for _, p := range c.Params {
		if p.IsArray() || !slices.Contains(c.args, local(p.Name)) {
			continue
		}
		switch kind := p.Kind.Name; {
		case kind == "data" && collectiveAccess.MatchString(c.Name):
			buffers = append(buffers, local(p.Name)+".data")
		case kind == "data" || kind == "blocks":
			buffers = append(buffers, local(p.Name))
		case p.Direction != api.In || p.LeaderOnly:
		case kind == "dest" || kind == "source" || kind == "root":
			peer = cmp.Or(peer, local(p.Name))
		case kind == "tag" || kind == "anytag":
			tag = cmp.Or(tag, local(p.Name))
		}
	}
	const none = "-1"
	c.line("if recorder != nil {\ncall.record(%s, %s, bytesIn(%s))\n}", cmp.Or(peer, none), cmp.Or(tag, none), strings.Join(buffers, ", "))
}
