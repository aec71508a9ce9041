package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// writeDetails writes the function that tells a trace the call's peer, tag and size, and returns its
// name. That is nil for a call that is not traced.
func (c *entry) writeDetails() string {
	if c.Anytime { // it may race with the call that opens the recorder
		return "nil"
	}
	if c.Published || c.Unsupported || !c.Crosses {
		return "nil"
	}
	var peer, tag string
	var buffers []*api.Param
	for _, p := range c.Params {
		if p.IsArray() || c.Absorbed(p) {
			continue
		}
		switch kind := p.Kind.Name; {
		case kind == "data" || kind == "blocks":
			buffers = append(buffers, p)
		case p.Direction != api.In || p.LeaderOnly:
		case kind == "dest" || kind == "source" || kind == "root":
			peer = cmp.Or(peer, "int("+c.raw(p.Name)+")")
		case kind == "tag" || kind == "anytag":
			tag = cmp.Or(tag, "int("+c.raw(p.Name)+")")
		}
	}
	if peer == "" && tag == "" && buffers == nil {
		return "bind.NoDetails"
	}
	name := "details" + camel(c.Name)
	c.Line("\nfunc %s(f *crossing.Frame) (peer, tag, bytes int) {", name)
	if slices.ContainsFunc(buffers, func(p *api.Param) bool { return p.RootOnly || p.InvolvedOnly || p.InPlaceAtRoot }) {
		c.Line("comm := %s", c.conversion(c.Param("comm")))
	}
	var sized []string
	for _, p := range buffers {
		c.convert(p)
		if sized = append(sized, local(p.Name)); p.Kind.Name == "data" && fileAccess.MatchString(c.Base) {
			sized[len(sized)-1] += ".Buffer"
		}
	}
	const none = "-1"
	c.Line("return %s, %s, bind.BytesIn(%s)\n}", cmp.Or(peer, none), cmp.Or(tag, none), strings.Join(sized, ", "))
	return name
}
