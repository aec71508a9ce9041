package param

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A parser applies a setting's text to Values, or leaves them alone if the text is bad.
type parser interface {
	parse(v *Values, text string) (ok bool)
	describe() string
}

// A verbatim parser is one to which case matters, so it gets the text as typed.
type verbatim interface{ keepsCase() }

func apply(p parser, v *Values, text string) (ok bool) {
	if _, asTyped := p.(verbatim); !asTyped {
		text = strings.ToLower(text)
	}
	return p.parse(v, strings.TrimSpace(text))
}

// setIf ends a parse: it stores the value if the text was valid, and reports whether it was.
func setIf[T any](valid bool, field *T, value T) bool {
	if valid {
		*field = value
	}
	return valid
}

// A kind ties a parameter's text to its field in Values.
type kind interface {
	parser
	format(v *Values) string
}

// size is a number of bytes, with an optional binary suffix.
type size struct {
	max   int
	field func(*Values) *int
}

// sizeSuffixes are the successive powers of 1024.
const sizeSuffixes = "kmg"

func (s size) parse(v *Values, text string) bool {
	n, ok := parseSize(text, s.max)
	return setIf(ok, s.field(v), n)
}

func parseSize(text string, most int) (int, bool) {
	shift := 0
	if last := len(text) - 1; last > 0 {
		if i := strings.IndexByte(sizeSuffixes, text[last]); i >= 0 {
			text, shift = text[:last], 10*(i+1)
		}
	}
	n, err := strconv.Atoi(text)
	return n << shift, err == nil && n >= 0 && n <= most>>shift
}

func (s size) format(v *Values) string { return formatSize(*s.field(v)) }

func (s size) describe() string {
	return "0 to " + formatSize(s.max) + " bytes, with k, m or g for powers of 1024"
}

func formatSize(n int) string {
	suffix := ""
	for i := 0; i < len(sizeSuffixes) && n > 0 && n%1024 == 0; i++ {
		n, suffix = n/1024, sizeSuffixes[i:i+1]
	}
	return strconv.Itoa(n) + suffix
}

// toggle is a choice between two words.
type toggle struct {
	on, off string
	field   func(*Values) *bool
}

func (t toggle) parse(v *Values, text string) bool {
	on, ok := ParseBool(text)
	if text == t.on || text == t.off {
		on, ok = text == t.on, true
	}
	return setIf(ok, t.field(v), on)
}

// ParseBool reads a truth value in any of Open MPI's spellings.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "enabled", "on":
		return true, true
	case "false", "f", "no", "n", "disabled", "off":
		return false, true
	}
	n, err := strconv.Atoi(text)
	return n != 0, err == nil
}

func (t toggle) format(v *Values) string {
	if *t.field(v) {
		return t.on
	}
	return t.off
}

func (t toggle) describe() string { return t.on + " or " + t.off }

// count is a whole number.
type count struct {
	least, max int
	field      func(*Values) *int
}

func (c count) parse(v *Values, text string) bool {
	n, err := strconv.Atoi(text)
	ok := err == nil && n >= c.least && n <= c.max
	return setIf(ok, c.field(v), n)
}

func (c count) format(v *Values) string { return strconv.Itoa(*c.field(v)) }

func (c count) describe() string { return fmt.Sprint(c.least, " to ", c.max) }

// seconds is a length of time.
type seconds struct {
	max   int
	field func(*Values) *time.Duration
}

func (s seconds) parse(v *Values, text string) bool {
	n, err := strconv.Atoi(text)
	ok := err == nil && n >= 1 && n <= s.max
	return setIf(ok, s.field(v), time.Duration(n)*time.Second)
}

func (s seconds) format(v *Values) string { return strconv.Itoa(int(*s.field(v) / time.Second)) }

func (s seconds) describe() string { return "1 to " + strconv.Itoa(s.max) + " seconds" }

// words is part of a command line, which whoever runs it splits.
type words struct {
	what  string
	field func(*Values) *string
}

func (words) keepsCase() {}

func (w words) parse(v *Values, text string) bool {
	ok := text != "" && !strings.ContainsRune(text, 0)
	return setIf(ok, w.field(v), text)
}

func (w words) format(v *Values) string { return *w.field(v) }

func (w words) describe() string { return w.what }

// interval is a length of time in seconds, which may have a fraction.
type interval struct {
	min, max time.Duration
	field    func(*Values) *time.Duration
}

func (i interval) parse(v *Values, text string) bool {
	n, err := strconv.ParseFloat(text, 64)
	ok := err == nil && n >= i.min.Seconds() && n <= i.max.Seconds()
	return setIf(ok, i.field(v), time.Duration(n*float64(time.Second)).Round(time.Microsecond))
}

func (i interval) format(v *Values) string { return formatSeconds(*i.field(v)) }

func (i interval) describe() string {
	return fmt.Sprintf("%s to %s seconds", formatSeconds(i.min), formatSeconds(i.max))
}

func formatSeconds(d time.Duration) string {
	return strconv.FormatFloat(float64(d.Microseconds())/1e6, 'f', -1, 64)
}
