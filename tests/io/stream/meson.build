stream_tests = executable('streams',
  files(
    'certificates.c',
    'connect_host.c',
    'custom.c',
    'framing.c',
    'linger.c',
    'restart.c',
    'stream.c',
    'tls.c',
    'tls_contexts.c',
    'tls_peers.c',
  ),
  link_args: '-Wl,--wrap=getaddrinfo,--wrap=freeaddrinfo' +
    (openssl.found() ? ',--wrap=weft__thread_sleep' : ''),
  dependencies: stream_support,
)
foreach backend, environment : io_environments
  test('streams_' + backend, stream_tests,
    args: criterion_args,
    env: environment,
    suite: 'io_on_' + backend,
    timeout: 600,
  )
endforeach
