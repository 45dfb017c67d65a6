package limiter

import "slices"

// book holds the unfinished creates of one account, market and symbol, and the
// cancels that wait for them. A cancel waits until its create has been answered,
// because two requests in flight can reach Binance in either order.
type book struct {
	creates []*ticket
	cancels []*ticket
}

type books struct {
	byName  map[string]*book
	stirred []*book // where a create has finished while cancels were waiting
}

// keepBehindCreates enters a create in its book, or reports that a cancel must wait.
func (e *Engine) keepBehindCreates(t *ticket) bool {
	b := e.books.byName[t.order.Book]
	if t.class != ClassCancel {
		if b == nil {
			b = &book{}
			e.books.byName[t.order.Book] = b
		}
		b.creates = append(b.creates, t)
		return false
	}
	if b == nil {
		return false
	}
	e.withdrawCreates(b, t.sweeps)
	if !slices.ContainsFunc(b.creates, t.cancels) {
		return false
	}
	b.cancels = append(b.cancels, t)
	t.delayed = GateSequence
	e.enlist(t)
	return true
}

// cancels reports whether t refers to an earlier create of its book.
func (t *ticket) cancels(create *ticket) bool {
	return create.serial < t.serial && (t.order.All && len(t.order.IDs) == 0 || slices.ContainsFunc(create.order.IDs, t.names))
}

func (t *ticket) names(id string) bool { return id != "" && slices.Contains(t.order.IDs, id) }

// sweeps reports whether t cancels all of a create and other orders too, which must not wait for it.
func (t *ticket) sweeps(create *ticket) bool {
	spared := func(id string) bool { return !t.names(id) }
	return t.cancels(create) && (t.order.All || len(t.order.IDs) > len(create.order.IDs) && !slices.ContainsFunc(create.order.IDs, spared))
}

// withdrawCreates refuses the unsent creates that match.
func (e *Engine) withdrawCreates(b *book, match func(create *ticket) bool) {
	for _, create := range slices.Clone(b.creates) {
		if create.stage < stageInFlight && match(create) {
			e.refuse(create, withdrawal())
		}
	}
}

// swept reports whether a waiting cancel would have withdrawn t, had t not been admitted then.
func (e *Engine) swept(t *ticket) bool {
	b := e.books.byName[t.order.Book]
	return b != nil && slices.ContainsFunc(b.cancels, func(cancel *ticket) bool { return cancel.sweeps(t) })
}

// leaveBook removes a finished call. A cancel that ends before it is past its
// create takes the create along, so that the order is not placed after all.
func (e *Engine) leaveBook(t *ticket, gaveUp bool) {
	b := e.books.byName[t.order.Book]
	if b == nil {
		return
	}
	is := func(other *ticket) bool { return other == t }
	b.creates, b.cancels = slices.DeleteFunc(b.creates, is), slices.DeleteFunc(b.cancels, is)
	if gaveUp {
		e.withdrawCreates(b, t.cancels)
	}
	if len(b.cancels) > 0 {
		e.books.stirred = append(e.books.stirred, b)
	}
	if len(b.creates) == 0 {
		delete(e.books.byName, t.order.Book)
	}
}

// releaseCancels sends on the cancels whose creates have all finished.
func (e *Engine) releaseCancels() {
	for len(e.books.stirred) > 0 {
		b := e.books.stirred[0]
		e.books.stirred = e.books.stirred[1:]
		var free []*ticket
		b.cancels = slices.DeleteFunc(b.cancels, func(t *ticket) bool {
			if slices.ContainsFunc(b.creates, t.cancels) {
				return false
			}
			t.stage, free = stageRule, append(free, t)
			return true
		})
		e.resubmit(free)
	}
}
