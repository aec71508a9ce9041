package comm

// Cursor returns where the next search of a long array begins, and how many have spared a scan of it.
func (p *Process) Cursor() (next, hits int) { return p.cursor.next, p.cursor.hits }
