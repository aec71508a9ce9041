package mpierr

import "sync"

// LastCode is MPI_ERR_LASTCODE. The program's own classes and codes follow it.
const LastCode = 16383

// Codes holds the classes and codes that a program has added. The zero value has none, and any
// thread may use it. No number is given out twice.
type Codes struct {
	mu    sync.Mutex
	added map[int]*Code
	count int
}

// A Code is what the program has said about a number.
type Code struct {
	Class Class // a class is its own
	Text  string
	codes int // that a class has, besides itself
}

// Lookup reports whether the program has added a code. Any other number is its own class.
func (c *Codes) Lookup(code int) (Code, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.added[code]; entry != nil {
		return *entry, true
	}
	return Code{Class: Class(code)}, false
}

// AddClass returns a new class.
func (c *Codes) AddClass() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.add(Class(LastCode + c.count + 1))
}

// AddCode returns a new code in a class, which is predefined or added.
func (c *Codes) AddCode(class int) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch entry := c.added[class]; {
	case Class(class).Predefined():
	case entry == nil:
		return 0, errNotAdded("errorclass", class)
	case entry.Class != Class(class):
		return 0, New(Arg, "errorclass is %d, which is a code and not a class", class)
	default:
		entry.codes++
	}
	return c.add(Class(class)), nil
}

func (c *Codes) add(class Class) int {
	if c.count++; c.added == nil {
		c.added = map[int]*Code{}
	}
	c.added[LastCode+c.count] = &Code{Class: class}
	return LastCode + c.count
}

// SetText sets the text of an added class or code; "" removes it.
func (c *Codes) SetText(code int, text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.added[code] == nil {
		return errNotAdded("errorcode", code)
	}
	c.added[code].Text = text
	return nil
}

// RemoveCode removes a code that has no text.
func (c *Codes) RemoveCode(code int) error { return c.remove("errorcode", code, false) }

// RemoveClass removes a class that has no text and no codes.
func (c *Codes) RemoveClass(class int) error { return c.remove("errorclass", class, true) }

func (c *Codes) remove(name string, number int, isClass bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.added[number]
	switch {
	case entry == nil:
		return errNotAdded(name, number)
	case isClass && entry.Class != Class(number):
		return New(Arg, "errorclass is %d, which is a code: use MPI_Remove_error_code", number)
	case !isClass && entry.Class == Class(number):
		return New(Arg, "errorcode is %d, which is a class: use MPI_Remove_error_class", number)
	case entry.codes > 0:
		for code, member := range c.added {
			if member != entry && member.Class == entry.Class {
				return New(Arg, "errorclass %d still has the code %d: call MPI_Remove_error_code first", number, code)
			}
		}
	case entry.Text != "":
		return New(Arg, "%s %d still has a string: call MPI_Remove_error_string first", name, number)
	}
	delete(c.added, number)
	if class := c.added[int(entry.Class)]; class != nil {
		class.codes--
	}
	return nil
}

func errNotAdded(name string, code int) error {
	return New(Arg, "%s is %d, which is not a code that the program has added", name, code)
}
