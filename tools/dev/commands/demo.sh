# demo: Start the example HTTP server, load it with wrk, and show what each worker did.

need "${EXAMPLE_PACKAGES[@]}" wrk
build_optimised

exec {output}< <(exec build/examples/http_server --port 0)
server=$!
trap 'kill "$server" 2>/dev/null' EXIT
read -r -t 30 -u "$output" banner || die "the server did not start"
[[ $banner =~ ^listening\ on\ (127\.0\.0\.1:[0-9]+) ]] || die "the server said: $banner"
printf '%s\n\n' "$banner"

wrk --threads $((($(nproc) + 1) / 2)) --connections 256 --duration 5s --latency \
    "http://${BASH_REMATCH[1]}/"

echo
kill -TERM "$server"
cat <&"$output"
trap - EXIT
wait "$server"
