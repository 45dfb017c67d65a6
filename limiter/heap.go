package limiter

// ranked is an item of a heap, which knows its own position there.
type ranked[T comparable] interface {
	comparable
	before(T) bool
	position() *int // counted from 1; 0 outside the heap
}

// heap is a typed min-heap whose items can be moved and removed.
type heap[T ranked[T]] []T

// put adds an item, or moves one whose rank has changed.
func (h *heap[T]) put(item T) {
	if *item.position() == 0 {
		*h = append(*h, item)
		*item.position() = len(*h)
	}
	h.sift(*item.position() - 1)
}

// remove does nothing for an item outside the heap.
func (h *heap[T]) remove(item T) {
	i, last := *item.position()-1, len(*h)-1
	if i < 0 {
		return
	}
	h.swap(i, last)
	clear((*h)[last:])
	*h, *item.position() = (*h)[:last], 0
	if i < last {
		h.sift(i)
	}
}

func (h heap[T]) sift(i int) {
	for i > 0 && h[i].before(h[(i-1)/2]) {
		h.swap(i, (i-1)/2)
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			return
		}
		h.swap(i, child)
	}
}

func (h heap[T]) swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	*h[i].position(), *h[j].position() = i+1, j+1
}
