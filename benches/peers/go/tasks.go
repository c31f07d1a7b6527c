// The task workloads, with goroutines, channels and sync.

package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

const (
	batch   = 1000
	crowd   = 100
	readers = 64
)

func runTask(name string, arguments []string) {
	if len(arguments) < 2 {
		log.Fatal("expected WORKLOAD WORKERS COUNT [FILE]")
	}
	runtime.GOMAXPROCS(must(strconv.Atoi(arguments[0])))
	count := must(strconv.Atoi(arguments[1]))
	workload, known := map[string]func(int) int{
		"spawn":     spawn,
		"yield":     yield,
		"live":      live,
		"skynet":    func(leaves int) int { return skynet(0, leaves) },
		"ping-pong": pingPong,
		"mpsc":      mpsc,
		"mutex":     mutex,
		"timeout":   timeout,
		"timers":    timers,
		"sleep":     sleep,
		"file-read": func(count int) int { return fileRead(count, arguments[len(arguments)-1]) },
	}[name]
	if !known {
		log.Fatalf("no workload %q", name)
	}

	before := residentBytes()
	start := time.Now()
	answer := workload(count)
	elapsed := time.Since(start)
	fmt.Printf("answer=%d ns=%d bytes=%d\n", answer, elapsed, max(0, residentBytes()-before))
}

func residentBytes() int {
	var size, resident int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &size, &resident))
	return resident * os.Getpagesize()
}

// gather runs task(0) to task(count-1) as goroutines, and adds up their results.
func gather(count int, task func(int) int) (sum int) {
	results := make([]int, count)
	var group sync.WaitGroup
	group.Add(count)
	for i := range count {
		go func() {
			results[i] = task(i)
			group.Done()
		}()
	}
	group.Wait()
	for _, result := range results {
		sum += result
	}
	return sum
}

func spawn(count int) (sum int) {
	for first := 0; first < count; first += batch {
		sum += gather(min(batch, count-first), func(i int) int { return first + i })
	}
	return sum
}

func yield(count int) int {
	return gather(crowd, func(int) (done int) {
		for ; done < count/crowd; done++ {
			runtime.Gosched()
		}
		return done
	})
}

func live(count int) (spawned int) {
	var started sync.WaitGroup
	started.Add(count)
	for ; spawned < count; spawned++ {
		go func() {
			started.Done()
			time.Sleep(time.Hour)
		}()
	}
	started.Wait()
	return spawned
}

func skynet(first, leaves int) int {
	if leaves == 1 {
		return first
	}
	share := leaves / 10
	return gather(10, func(i int) int { return skynet(first+i*share, share) })
}

func pingPong(count int) (value int) {
	ping, pong := make(chan int, 1), make(chan int, 1)
	defer close(ping)
	go func() {
		for received := range ping {
			pong <- received + 1
		}
	}()
	for range count {
		ping <- value
		value = <-pong
	}
	return value
}

func mpsc(count int) (sum int) {
	const producers = 4
	channel := make(chan int, 1024)
	for producer := range producers {
		go func() {
			for value := producer; value < count; value += producers {
				channel <- value
			}
		}()
	}
	for range count {
		sum += <-channel
	}
	return sum
}

func mutex(count int) (counter int) {
	const contenders = 8
	var lock sync.Mutex
	gather(contenders, func(int) int {
		for i := range count / contenders {
			lock.Lock()
			counter++
			if i%64 == 0 {
				runtime.Gosched()
			}
			lock.Unlock()
		}
		return 0
	})
	return counter
}

// One timer a goroutine, reset each time, is the cheapest time-out that Go has.
func timeout(count int) int {
	return gather(crowd, func(int) (inTime int) {
		timer := time.AfterFunc(10*time.Second, func() {})
		for range count / crowd {
			timer.Reset(10 * time.Second)
			runtime.Gosched()
			if timer.Stop() {
				inTime++
			}
		}
		return inTime
	})
}

func timers(count int) int {
	return gather(count, func(i int) int {
		time.Sleep(time.Duration(1+i%50) * time.Millisecond)
		return i
	})
}

func sleep(count int) (done int) {
	for ; done < count; done++ {
		time.Sleep(time.Millisecond)
	}
	return done
}

func fileRead(count int, path string) int {
	file := must(os.Open(path))
	defer file.Close()
	return gather(readers, func(reader int) (sum int) {
		block := make([]byte, 4096)
		for index := reader; index < count; index += readers {
			must(file.ReadAt(block, int64((index*2654435761>>8)%16384*4096)))
			sum += int(binary.NativeEndian.Uint64(block))
		}
		return sum
	})
}
