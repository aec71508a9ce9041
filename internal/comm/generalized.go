package comm

// StartGeneralized returns a request for work that the program does by itself, and the function
// that completes it. Any thread may call that, once, even after the request is freed. No peer
// bears on such a request, so a wait that it can end is never taken for a deadlock.
func (p *Process) StartGeneralized() (r Request, complete func()) {
	p.engine.Lock()
	defer p.engine.Unlock()
	op := p.newOperation(p.self)
	p.engine.BeginExternal(&op.Request)
	return op.handle(), func() {
		p.engine.Lock()
		defer p.engine.Unlock()
		op.finish(emptyStatus())
	}
}
