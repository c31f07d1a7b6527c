// The Go contestant: the task workloads and the echo and HTTP servers.
package main

import (
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("expected WORKLOAD WORKERS COUNT [FILE], or echo|http|net-http [FLAG...]")
	}
	if name := os.Args[1]; name == "echo" || name == "http" || name == "net-http" {
		serve(name, os.Args[2:])
	} else {
		runTask(name, os.Args[2:])
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
