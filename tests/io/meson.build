network_support = declare_dependency(
  link_with: static_library('network_support', 'network.c', dependencies: test_support),
  dependencies: test_support,
)

stream_support = declare_dependency(
  link_with: static_library('stream_support', 'stream/fixtures.c', dependencies: test_support),
  dependencies: network_support,
)

# Every I/O test runs on each of these. Without io_uring, the first also runs on epoll.
io_environments = {
  'default': {'WEFT_BACKEND': ''},
  'epoll': {'WEFT_BACKEND': 'epoll'},
}

wrapped = []
foreach call : ['epoll_ctl', 'freeaddrinfo', 'getaddrinfo', 'io_uring_queue_init_params',
  'io_uring_submit', is_glibc ? 'mmap64' : 'mmap', 'send', 'syscall']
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
    'page_faults.c',
    'readiness.c',
    'signals.c',
  ),
  link_args: wrapped,
  dependencies: network_support,
)

foreach program : [
  io_tests,
  executable('files', 'file/file.c', 'file/large.c', 'file/splice.c', dependencies: stream_support),
  executable('processes', 'process/process.c', dependencies: stream_support),
]
  foreach name, environment : io_environments
    test(program.name() + '_' + name, program,
      args: criterion_args,
      env: environment,
      suite: 'io_on_' + name,
      timeout: 600,
    )
  endforeach
endforeach
