package p2p

// A job may end with requests here that name it and have not matched. That is no mistake: a master
// keeps a receive posted in case its worker has news, tests it now and then, and cancels it at the
// end. So a request that the program can cancel stays pending, and fails only when it is waited for.

func (e *Engine) desertSend(r *Request) {
	e.closeSend(r)
	e.desert(r)
}

func (e *Engine) desertReceive(r *Request) {
	r.Status, r.peer = Status{Source: r.env.Source, Tag: r.env.Tag}, nil
	e.desert(r)
}

func (e *Engine) desert(r *Request) {
	r.stage, e.news = deserted, true
	e.completions++
	if e.deserted.push(&r.place, r); !r.Cancellable() {
		e.failDeserted(r)
	}
}

// Deserted reports whether r is pending, but can only be cancelled or fail.
func (r *Request) Deserted() bool { return r.stage == deserted }

func (e *Engine) failDeserted(r *Request) {
	e.deserted.remove(&r.place)
	r.Status.Err = errEnded()
	e.Complete(r)
}

func (e *Engine) cancelDeserted(r *Request) {
	e.deserted.remove(&r.place)
	if r.peer != nil {
		e.markCancelled(r)
	} else {
		r.Status = Status{Source: AnySource, Tag: AnyTag, Cancelled: true}
	}
	e.Complete(r)
}
