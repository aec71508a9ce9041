package trace

import "time"

// A Sample compares a host's clock with mpirun's, by one round trip.
type Sample struct {
	At     time.Duration // on the host's clock
	Offset time.Duration // to add to that
	Trip   time.Duration // twice the most that Offset can be wrong by
}

// NewSample takes the host's clock before and after mpirun read its own.
func NewSample(asked, answer, heard time.Duration) Sample {
	middle := asked + (heard-asked)/2
	return Sample{At: middle, Offset: answer - middle, Trip: heard - asked}
}

// A Clock converts a host's times to mpirun's, allowing for a steady drift between two samples. The
// zero Clock is that of mpirun's own host.
type Clock struct{ Early, Late Sample }

// Convert returns mpirun's time.
func (c Clock) Convert(t time.Duration) time.Duration {
	drift := c.Late.Offset - c.Early.Offset
	if drift.Abs() <= (c.Early.Trip+c.Late.Trip)/2 || c.Late.At <= c.Early.At { // no more than the samples' own error
		if c.Early.Trip < c.Late.Trip {
			return t + c.Early.Offset
		}
		return t + c.Late.Offset
	}
	return t + c.Early.Offset + time.Duration(float64(drift)*float64(t-c.Early.At)/float64(c.Late.At-c.Early.At))
}
