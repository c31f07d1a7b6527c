// The standard library's server, which has HTTP/2, unlike fasthttp.

package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"runtime/debug"
)

func serveStandard(listener net.Listener, certificate, key string) error {
	// The live heap is a few megabytes, so by default the collector would run all the time.
	debug.SetGCPercent(400)

	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", greet)
	server := http.Server{
		Handler:   routes,
		Protocols: new(http.Protocols),
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	if certificate != "" {
		return server.ServeTLS(listener, certificate, key)
	}
	return server.Serve(listener)
}

func greet(response http.ResponseWriter, _ *http.Request) {
	response.Header().Set("Content-Type", "text/plain")
	io.WriteString(response, "Hello, world!\n")
}
