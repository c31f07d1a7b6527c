network_support = declare_dependency(
  link_with: static_library('network_support', 'network.c', dependencies: test_support),
  dependencies: test_support,
)

# Every I/O test runs on each of these. Without io_uring, the first also runs on epoll.
io_environments = {
  'default': {'WEFT_BACKEND': ''},
  'epoll': {'WEFT_BACKEND': 'epoll'},
}

wrapped = []
foreach call : ['epoll_ctl', 'freeaddrinfo', 'getaddrinfo', 'io_uring_queue_init_params', 'mmap64',
  'send', 'syscall']
  wrapped += '-Wl,--wrap=' + call
endforeach

io_tests = executable('io',
  files(
    'backend.c',
    'buffer_pool.c',
    'driver.c',
    'faults.c',
    'handle.c',
    'net/accept.c',
    'net/address.c',
    'net/lookup.c',
    'net/passing.c',
    'net/send.c',
    'net/udp.c',
    'operation.c',
    'readiness.c',
    'signals.c',
    'uring/ahead.c',
    'uring/mixing.c',
    'uring/receiver.c',
  ),
  link_args: wrapped,
  dependencies: network_support,
)

foreach name, environment : io_environments + {'old_kernel': {'WEFT_TEST_OLD_KERNEL': '1'}}
  test('io_' + name, io_tests, args: criterion_args, env: environment, timeout: 600)
endforeach

# The suites that make pooled receives over TCP.
test('io_read_ahead', io_tests,
  args: criterion_args + '--filter=@(buffer_pool|driver|operation|send|accept)/*',
  env: {'WEFT_BACKEND': '', 'WEFT_TEST_READ_AHEAD': '1'},
  timeout: 600,
)
