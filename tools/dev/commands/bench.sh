# bench [ARGUMENT...]: Measure weft beside other runtimes; see benches/README.md.

need "${PEER_PACKAGES[@]}" redis-server redis-tools valgrind linux-perf
need_nginx
build_optimised -Dbenches=true
python3 -m benches.harness "$@"
