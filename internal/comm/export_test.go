package comm

// Cursor returns where the next search of a long array begins, and how many have scanned a whole array.
func (p *Process) Cursor() (next, scans int) { return p.cursor.nextInLong, p.cursor.scans }

// VainPolls returns how many polls have found nothing.
func (p *Process) VainPolls() uint64 { return p.engine.Stalls().Polls() }
