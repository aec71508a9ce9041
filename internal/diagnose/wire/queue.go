package wire

import "sync"

// queueLimit is far more than a party that keeps up ever has outstanding.
const queueLimit = 64

// A Queue runs tasks in order, for callers that must not wait. It has a goroutine only while it
// has tasks. Beyond queueLimit, the oldest are dropped. The zero value is ready for use.
type Queue struct {
	mu      sync.Mutex
	tasks   []func()
	running bool
}

// Add queues a task.
func (q *Queue) Add(task func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tasks) == queueLimit {
		q.shift()
	}
	if q.tasks = append(q.tasks, task); !q.running {
		q.running = true
		go q.run()
	}
}

func (q *Queue) shift() (task func()) {
	task, q.tasks[0] = q.tasks[0], nil
	q.tasks = q.tasks[1:]
	return task
}

func (q *Queue) run() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.tasks) > 0 {
		task := q.shift()
		q.mu.Unlock()
		task()
		q.mu.Lock()
	}
	q.running = false
}
