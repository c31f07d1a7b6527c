// A goroutine per connection. The http service uses fasthttp, because net/http does far more for
// each request than the other runtimes' contestants do.

package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"net"
	"runtime"
	"time"

	"github.com/valyala/fasthttp"
)

var filler = bytes.Repeat([]byte("x"), 1<<20)

func serve(service string, arguments []string) {
	flags := flag.NewFlagSet(service, flag.ExitOnError)
	host := flags.String("host", "127.0.0.1", "address to bind")
	port := flags.String("port", "0", "port to bind; 0 picks a free one")
	workers := flags.Int("workers", 1, "GOMAXPROCS")
	certificate := flags.String("certificate", "", "PEM file, with which net-http serves TLS")
	key := flags.String("key", "", "PEM file of its private key")
	flags.Parse(arguments)
	runtime.GOMAXPROCS(*workers)

	listener := must(net.Listen("tcp", net.JoinHostPort(*host, *port)))
	fmt.Printf("listening on %s (epoll, %d workers)\n", listener.Addr(), *workers)
	if service == "net-http" {
		log.Fatal(serveStandard(listener, *certificate, *key))
	}
	if service == "http" {
		server := fasthttp.Server{
			Handler:               route,
			NoDefaultDate:         true,
			NoDefaultServerHeader: true,
			Logger:                silence{},
		}
		log.Fatal(server.Serve(listener))
	}
	for {
		go echo(must(listener.Accept()))
	}
}

// The load generator ends connections with a reset, which is not worth a log line.
type silence struct{}

func (silence) Printf(string, ...any) {}

func echo(connection net.Conn) {
	defer connection.Close()
	buffer := make([]byte, 32768)
	for {
		length, err := connection.Read(buffer)
		if err != nil {
			return
		}
		if _, err := connection.Write(buffer[:length]); err != nil {
			return
		}
	}
}

func route(request *fasthttp.RequestCtx) {
	number := func(name string) int { return request.QueryArgs().GetUintOrZero(name) }
	request.SetContentType("text/plain")
	switch string(request.Path()) {
	case "/":
	case "/sleep":
		time.Sleep(time.Duration(number("ms")) * time.Millisecond)
	case "/cpu":
		left, start := time.Duration(number("us"))*time.Microsecond, time.Now()
		for last := time.Duration(0); left > 0; {
			now := time.Since(start)
			left -= min(now-last, time.Microsecond)
			last = now
		}
	case "/bytes":
		request.Response.SetBodyRaw(filler[:min(number("n"), len(filler))])
		return
	case "/worker":
		request.SetBodyString("0\n") // No connection belongs to a thread.
		return
	default:
		request.SetStatusCode(fasthttp.StatusNotFound)
		return
	}
	request.SetBodyString("Hello, world!\n")
}
