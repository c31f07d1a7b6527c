// The task workloads, with goroutines, channels and sync.

package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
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
		"spawn":          spawn,
		"yield":          yield,
		"live":           live,
		"skynet-spawn":   func(leaves int) int { return skynet(0, leaves) },
		"ping-pong":      pingPong,
		"mpsc":           mpsc,
		"mutex":          mutex,
		"timeout":        timeout,
		"timers":         timers,
		"sleep":          sleep,
		"serial":         serial,
		"pipeline":       func(count int) int { return pipeline(count, 16, 2, 12, 18, 8) },
		"pipeline-light": func(count int) int { return pipeline(count, 4, 2, 3, 2, 3) },
		"fanout":         fanout{children: 8, leastUnits: 20, unitRange: 21}.run,
		"fanout-mixed":   fanout{roundTrips: 100, children: 4, leastUnits: 100, unitRange: 101}.run,
		"overlap":        overlap,
		"select":         merge,
		"broadcast":      broadcast,
		"nqueens":        func(size int) int { return queens(1<<size-1, 0, 0, 0) },
		"lopsided":       func(size int) int { return lopsided(0, size) },
		"ticks":          ticks,
		"mutex-fair":     mutexFair,
		"accounts":       accounts,
		"cache":          cache,
		"bursts":         bursts,
		"map-reduce":     mapReduce,
		"fan-in":         fanIn,
		"stencil":        stencil,
		"crawl":          crawl,
		"file-read":      func(count int) int { return fileRead(count, arguments[len(arguments)-1]) },
	}[name]
	if !known {
		log.Printf("no workload %q", name)
		os.Exit(2)
	}

	before := memoryInUse("VmRSS:")
	cpuBefore := cpuTime()
	start := time.Now()
	answer := workload(count)
	elapsed := time.Since(start)
	cpu := cpuTime() - cpuBefore
	fmt.Printf("answer=%d ns=%d cpu_ns=%d bytes=%d peak_bytes=%d\n",
		answer, elapsed, cpu, max(0, memoryInUse("VmRSS:")-before), memoryInUse("VmHWM:"))
}

func cpuTime() int64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func memoryInUse(field string) int {
	var kib int
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), field)
	must(fmt.Sscan(rest, &kib))
	return kib * 1024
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
