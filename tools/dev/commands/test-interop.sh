# test-interop: Test weft-http against h2spec, Go, nginx, wrk and Python's clients. It needs Go.
# shellcheck disable=SC2154 # configure_tests sets the directory

command -v go >/dev/null || die "test-interop needs Go"
configure_tests -Dhttp=enabled
need wrk python3-websockets python3-httpx python3-h2
need_nginx
compile "$directory" tests/http/server tests/http/client

programs=$PWD/build/interop
GOBIN=$programs go install github.com/summerwind/h2spec/cmd/h2spec@v2.2.1+incompatible
go build -o "$programs/go_server" tests/http/interop/server.go

# Debian's packages are for Debian's own Python.
PATH=$programs:$PATH WEFT_TEST_SERVER=$directory/tests/http/server \
    WEFT_TEST_CLIENT=$directory/tests/http/client \
    /usr/bin/python3 -B -m unittest tests.http.interop.test_peers
