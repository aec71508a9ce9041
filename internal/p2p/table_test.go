package p2p

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func TestMatchingAgreesWithLinearSearch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	draw := func(wild bool) Envelope {
		env := Envelope{Context: r.Uint64N(3), Source: r.Int32N(5), Tag: r.Int32N(30)}
		if wild {
			env = env.widened(pattern(r.IntN(patterns)))
		}
		return env
	}
	accepts := func(receive, message Envelope) bool { return message.widened(receive.pattern()) == receive }

	var posted postedReceives
	var unexpected unexpectedMessages
	var receives []*Request
	var messages []*Message
	for step := range 50_000 {
		// The balance swings, so that each table grows and empties.
		if r.IntN(10) < 2+6*(step/2000%2) {
			env := draw(step > 5000 && r.IntN(4) == 0)
			i := slices.IndexFunc(messages, func(m *Message) bool { return accepts(env, m.env) })
			switch got := unexpected.first(env); {
			case i < 0 && got == nil:
				receives = append(receives, &Request{env: env})
				posted.add(receives[len(receives)-1])
			case i >= 0 && got == messages[i]:
				unexpected.remove(got)
				messages = slices.Delete(messages, i, i+1)
			default:
				t.Fatalf("step %d: a receive for %+v found %+v", step, env, got)
			}
			continue
		}
		env := draw(false)
		i := slices.IndexFunc(receives, func(r *Request) bool { return accepts(r.env, env) })
		switch got := posted.match(env); {
		case i < 0 && got == nil:
			messages = append(messages, &Message{env: env})
			unexpected.add(messages[len(messages)-1])
		case i >= 0 && got == receives[i]:
			receives = slices.Delete(receives, i, i+1)
		default:
			t.Fatalf("step %d: a message for %+v found %+v", step, env, got)
		}
	}
}

// Programs hold hundreds of thousands of each.
func TestSizes(t *testing.T) {
	if size := unsafe.Sizeof(Message{}); size > MessageCharge {
		t.Errorf("a Message takes %d bytes, more than the %d that it is charged", size, MessageCharge)
	}
	if size := unsafe.Sizeof(Request{}); size > 224 {
		t.Errorf("a Request has grown to %d bytes", size)
	}
}
