package limiter

import (
	"math"
	"math/bits"
	"time"
)

// bucket is a token bucket in exact integers. It counts what is missing, so its
// zero level is full and a change of size hands out nothing.
type bucket struct {
	cost     int64 // units in a token; above 1 so that a rate can be fractional
	capacity int64 // units
	refill   int64 // units in a period; 0 turns the bucket off
	period   time.Duration

	owed   int64 // units
	credit int64 // refilled part of the next unit, out of period
	at     instant
	takes  uint64
	// excess was taken before the bucket was made smaller than that. It does not
	// slow the new rate, but counts again if the bucket grows.
	excess residue
}

// perSecond returns a full bucket that holds a second's worth of tokens, and at least one.
func perSecond(rate float64) bucket {
	const cost = 1e6
	refill := int64(math.Round(rate * cost))
	return bucket{cost: cost, capacity: max(refill, cost), refill: refill, period: time.Second}
}

func (b *bucket) off() bool { return b.refill == 0 }

func (b *bucket) advance(now instant) {
	elapsed := now - b.at
	b.at = now
	if b.owed == 0 || elapsed == 0 {
		return
	}
	hi, lo := bits.Mul64(uint64(elapsed), uint64(b.refill))
	lo, carry := bits.Add64(lo, uint64(b.credit), 0)
	hi += carry
	if needHi, needLo := bits.Mul64(uint64(b.owed), uint64(b.period)); hi > needHi || hi == needHi && lo >= needLo {
		b.owed, b.credit = 0, 0
		return
	}
	units, credit := bits.Div64(hi, lo, uint64(b.period))
	b.owed, b.credit = b.owed-int64(units), int64(credit)
}

// wait returns how long until n more tokens can have been taken.
func (b *bucket) wait(n int) time.Duration {
	if b.off() {
		return 0
	}
	return b.timeFor(b.owed + int64(n)*b.cost - b.capacity)
}

// timeFor returns how long the refill of some units takes, rounded up.
func (b *bucket) timeFor(units int64) time.Duration {
	if units <= 0 {
		return 0
	}
	hi, lo := bits.Mul64(uint64(units), uint64(b.period))
	lo, borrow := bits.Sub64(lo, uint64(b.credit)+1, 0)
	if hi -= borrow; hi >= uint64(b.refill) {
		return never
	}
	wait, _ := bits.Div64(hi, lo, uint64(b.refill))
	return time.Duration(min(wait, uint64(never))) + 1
}

// receipt identifies one charge, so that it can be undone.
type receipt struct {
	take uint64
	at   time.Duration // the instant for a bucket, the window's end for a count
}

func (b *bucket) take() receipt {
	if !b.off() {
		b.owed += b.cost
	}
	b.takes++
	return receipt{b.takes, b.at}
}

// giveBack returns a token, unless others were taken after time had passed: the
// bucket might have been full by then, and the refund would pass the burst.
func (b *bucket) giveBack(r receipt) {
	if r.take != b.takes && r.at != b.at {
		return
	}
	if b.owed -= b.cost; b.owed <= 0 {
		b.owed, b.credit = 0, 0
	}
}

// spent returns the units that still count, and when the last of them stops counting.
func (b *bucket) spent() residue {
	return residue{b.owed + b.excess.at(b.at), max(b.at+b.timeFor(b.owed), b.excess.until)}
}

// inherit counts units that were taken from another bucket.
func (b *bucket) inherit(r residue) {
	if !b.off() {
		fits := min(r.amount, b.capacity-b.owed)
		b.owed, r.amount = b.owed+fits, r.amount-fits
	}
	if r.amount > 0 {
		b.excess = residue{b.excess.amount + r.amount, max(b.excess.until, r.until)}
	}
}

// resize takes the size and pace of another bucket. What was taken stays taken.
func (b *bucket) resize(to bucket) {
	to.at, to.takes = b.at, b.takes
	to.inherit(b.spent())
	to.keepCredit(b)
	*b = to
}

// keepCredit carries over the refilled part of a unit, so that frequent edits starve nobody.
func (b *bucket) keepCredit(from *bucket) {
	if b.owed > 0 && from.credit > 0 {
		hi, lo := bits.Mul64(uint64(from.credit), uint64(b.period))
		credit, _ := bits.Div64(hi, lo, uint64(from.period))
		b.credit = int64(credit)
	}
}

func (b *bucket) tokens() float64 {
	return (float64(b.capacity-b.owed) + float64(b.credit)/float64(b.period)) / float64(b.cost)
}

func (b *bucket) status(waiting int) BucketStatus {
	if b.off() {
		return BucketStatus{}
	}
	cost := float64(b.cost)
	return BucketStatus{Rate: float64(b.refill) / cost, Capacity: float64(b.capacity) / cost, Tokens: b.tokens(), Waiting: waiting}
}
