// The workloads in which a team of goroutines shares locks, or shares out one job.

package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	queue       = 64
	lockClients = 32
)

// A channel hands its free place to the first waiter, so with room for one it is a fair lock.
func mutexFair(count int) (counter int) {
	const contenders = 8
	lock := make(chan struct{}, 1)
	gather(contenders, func(int) int {
		for i := range count / contenders {
			lock <- struct{}{}
			counter++
			if i%64 == 0 {
				runtime.Gosched()
			}
			<-lock
		}
		return 0
	})
	return counter
}

func accounts(count int) (sum int) {
	var all [4]struct {
		sync.Mutex
		balance int
		_       [48]byte // Each account has a cache line of its own.
	}
	gather(lockClients, func(first int) int {
		for i := first; i < count; i += lockClients {
			amount := work(i, 4)
			account := &all[amount%len(all)]
			account.Lock()
			account.balance += work(amount, 1)
			if i%7 == 0 {
				runtime.Gosched()
			}
			account.Unlock()
		}
		return 0
	})
	for i := range all {
		sum += all[i].balance
	}
	return sum
}

func cache(count int) int {
	var lock sync.RWMutex
	return gather(lockClients, func(first int) (sum int) {
		for i := first; i < count; i += lockClients {
			sum += work(i, 1)
			if i%61 == 0 {
				lock.Lock()
				runtime.Gosched()
				sum += work(i, 3)
				lock.Unlock()
			} else {
				lock.RLock()
				sum += work(i, 3)
				lock.RUnlock()
			}
		}
		return sum
	})
}

func bursts(count int) (sum int) {
	jobs, results := make(chan int, queue), make(chan int, queue)
	for range 8 {
		go func() {
			for job := range jobs {
				results <- work(job, 8)
			}
		}()
	}
	for burst := range count {
		sum += work(burst, 100)
		size := 1 + burst*37%queue
		for job := range size {
			jobs <- burst + job
		}
		for range size {
			sum += <-results
		}
	}
	return sum
}

func mapReduce(count int) int {
	const mappers = 16
	var inboxes [4]chan int
	var reducers family
	reducers.Add(len(inboxes))
	for i := range inboxes {
		inboxes[i] = make(chan int, queue)
		go func() {
			sum := 0
			for key := range inboxes[i] {
				sum += work(key, 1)
			}
			reducers.report(sum)
		}()
	}
	gather(mappers, func(first int) int {
		for record := first; record < count; record += mappers {
			key := work(record, 1+record%4)
			inboxes[key%len(inboxes)] <- key
		}
		return 0
	})
	for _, inbox := range inboxes {
		close(inbox)
	}
	return reducers.join()
}

// Go has no one-shot channel, so each client keeps one channel for all its replies.
func fanIn(count int) int {
	const clients = 64
	type request struct {
		value int
		reply chan int
	}
	requests := make(chan request, queue)
	go func() {
		for request := range requests {
			request.reply <- work(request.value, 2)
		}
	}()
	return gather(clients, func(first int) (sum int) {
		reply := make(chan int, 1)
		for i := first; i < count; i += clients {
			requests <- request{work(i, 4), reply}
			sum += <-reply
		}
		return sum
	})
}

func stencil(steps int) int {
	const cells = 8
	var before, after [cells]chan int
	for cell := range cells {
		before[cell], after[cell] = make(chan int, 2), make(chan int, 2)
	}
	return gather(cells, func(cell int) int {
		value := cell
		for step := range steps {
			value = work(value, 10+(cell+step)%cells*2)
			before[(cell+1)%cells] <- value
			after[(cell+cells-1)%cells] <- value
			value += <-before[cell]
			value += <-after[cell]
		}
		return value
	})
}

func crawl(count int) int {
	permits := make(chan struct{}, 16)
	var crawled atomic.Int64
	for page := range count {
		permits <- struct{}{}
		go func() {
			units := 10
			if page%50 == 0 {
				units = 500
			}
			crawled.Add(int64(work(page, units)))
			<-permits
		}()
	}
	for range cap(permits) {
		permits <- struct{}{}
	}
	return int(crawled.Load())
}
