package main

import (
	"fmt"
	"slices"
)

// A poll is a call whose answer of "nothing yet" the front remembers. memo.h has the rules.
type poll struct {
	function         string
	memo             string
	question, length string // an array, in C
	pointers         string // that must not be null
	nothing, answer  string // how to tell that answer, and how to give it
}

const probeQuestion = "((uintptr_t[]){source, tag, (uintptr_t)comm})"

var polls = []poll{
	{"Iprobe", "probe", probeQuestion, "3", "flag", "!*flag", "*flag = 0"},
	{"Improbe", "probe", probeQuestion, "3", "flag && message", "!*flag", "*flag = 0, *message = ABI_MESSAGE_NULL"},
	{"Test", "request", "request", "1", "request && flag", "!*flag", "*flag = 0"},
	{"Testall", "array", "array_of_requests", "count", "array_of_requests && flag", "!*flag", "*flag = 0"},
	{"Testany", "array", "array_of_requests", "count", "array_of_requests && indx && flag", "!*flag", "*flag = 0, *indx = ABI_UNDEFINED"},
	{"Testsome", "array", "array_of_requests", "incount", "array_of_requests && outcount && array_of_indices", "*outcount == 0", "*outcount = 0"},
}

// poll returns the call's row, or nil, and the arguments that name its memo and its question.
func (c *call) poll() (p *poll, arguments string) {
	i := slices.IndexFunc(polls, func(p poll) bool { return p.function == c.Name })
	if i < 0 {
		return nil, ""
	}
	p = &polls[i]
	return p, fmt.Sprintf("%s, %d, %s, %s", p.memo, i+1, p.question, p.length)
}

// answersItself reports whether the front tries to answer before it asks the core.
func (c *call) answersItself() bool {
	p, _ := c.poll()
	return c.Published || p != nil
}
