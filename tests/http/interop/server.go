// A server for weft's client to talk to. Its argument is a file with a certificate and its key.
// It prints its port in the clear, and then its port with TLS.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
)

func echo(response http.ResponseWriter, request *http.Request) {
	if err := http.NewResponseController(response).EnableFullDuplex(); err != nil {
		log.Fatal(err)
	}
	response.Header().Set("Trailer", "Checksum")
	if _, err := io.Copy(response, request.Body); err == nil {
		response.Header().Set("Checksum", "34")
	}
}

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return listener
}

func main() {
	http.HandleFunc("/echo", echo)
	http.Handle("/moved", http.RedirectHandler("/echo", http.StatusTemporaryRedirect))

	server := http.Server{Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	clear, secure := listen(), listen()
	go func() { log.Fatal(server.ServeTLS(secure, os.Args[1], os.Args[1])) }()
	log.Fatal(server.Serve(clear))
}
