// The workloads whose goroutines compute: pipelines, requests and trees.

package main

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
)

// work computes for about `units` microseconds. Every contestant takes the same steps.
//
//go:noinline
func work(seed, units int) int {
	state := uint64(seed)
	for range units * 800 {
		state = state*6364136223846793005 + 1
	}
	return int(state >> 40)
}

func serial(count int) (sum int) {
	for i := range count {
		sum += work(i, 10)
	}
	return sum
}

func produce(first, step, end, capacity int) <-chan int {
	out := make(chan int, capacity)
	go func() {
		for value := first; value < end; value += step {
			out <- value
		}
	}()
	return out
}

func pipeline(count, capacity int, stages ...int) (sum int) {
	last := produce(0, 1, count, capacity)
	for _, units := range stages {
		in, out := last, make(chan int, capacity)
		go func() {
			for value := range in {
				out <- work(value, units)
			}
		}()
		last = out
	}
	for range count {
		sum += <-last
	}
	return sum
}

// A job costs the actor `base` units of work, and up to six times `step` more.
func startActor(base, step int) (jobs, replies chan int) {
	jobs, replies = make(chan int, 1), make(chan int, 1)
	go func() {
		for job := range jobs {
			replies <- job + work(job, base+job%7*step)
		}
	}()
	return jobs, replies
}

type fanout struct{ roundTrips, children, leastUnits, unitRange int }

func (shape fanout) run(count int) (sum int) {
	jobs, replies := startActor(0, 0)
	for request := range count {
		for trip := range shape.roundTrips {
			jobs <- trip
			sum += <-replies
		}
		sum += gather(shape.children, func(child int) int {
			return work(request+child, shape.leastUnits+(request+3*child)%shape.unitRange)
		})
	}
	return sum
}

func overlap(count int) (sum int) {
	jobs, replies := startActor(200, 100)
	for job := range count {
		jobs <- job
		sum += work(job+1, 200+job%7*100)
		sum += <-replies
	}
	return sum
}

func merge(count int) (sum int) {
	first, second, third := produce(0, 3, count, 4), produce(1, 3, count, 4), produce(2, 3, count, 4)
	timer := time.NewTimer(time.Hour)
	for received := 0; received < count; {
		timer.Reset(100 * time.Millisecond)
		var value int
		select {
		case value = <-first:
		case value = <-second:
		case value = <-third:
		case <-timer.C:
			continue
		}
		sum += value
		received++
	}
	return sum
}

// Go has no broadcast channel, so the publisher sends to a channel for each subscriber.
func broadcast(count int) int {
	const subscribers = 1000
	var deliveries atomic.Uint64
	var inboxes [subscribers]chan int
	for i := range inboxes {
		inboxes[i] = make(chan int, 16)
	}
	done := make(chan struct{}, 1)
	go func() {
		for message := range count {
			for _, inbox := range inboxes {
				inbox <- message
			}
			<-done
		}
	}()
	return gather(subscribers, func(i int) (sum int) {
		for range count {
			sum += work(<-inboxes[i], 1)
			if deliveries.Add(1)%subscribers == 0 {
				done <- struct{}{}
			}
		}
		return sum
	})
}

// A family is a node's children, whose results are added up. It takes one allocation.
type family struct {
	sync.WaitGroup
	sum atomic.Int64
}

func (children *family) report(result int) {
	children.sum.Add(int64(result))
	children.Done()
}

func (children *family) join() int {
	children.Wait()
	return int(children.sum.Load())
}

func queens(row, columns, left, right uint) int {
	if columns == row {
		return 1
	}
	safe := row &^ (columns | left | right)
	if safe == 0 {
		return 0
	}
	var children family
	children.Add(bits.OnesCount(safe))
	for ; safe != 0; safe &= safe - 1 {
		square := safe & -safe
		go func() { children.report(queens(row, columns|square, (left|square)<<1, (right|square)>>1)) }()
	}
	return children.join()
}

func lopsided(first, size int) int {
	own := work(first, 1)
	if size == 1 {
		return own
	}
	few := (size - 1) * (1 + own%16) / 64
	var children family
	if few > 0 {
		children.Add(1)
		go func() { children.report(lopsided(first+1, few)) }()
	}
	children.Add(1)
	go func() { children.report(lopsided(first+1+few, size-1-few)) }()
	return own + children.join()
}

func ticks(count int) int {
	const tickers = 500
	return gather(tickers, func(first int) (sum int) {
		for i := first; i < count; i += tickers {
			time.Sleep(time.Duration(1+i%3) * time.Millisecond)
			sum += work(i, 20)
		}
		return sum
	})
}
