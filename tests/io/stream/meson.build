stream_tests = executable('streams',
  files(
    '../file/file.c',
    '../file/splice.c',
    '../process/process.c',
    'framing.c',
    'stream.c',
    'tls.c',
  ),
  dependencies: network_support,
)
foreach backend, environment : io_environments
  test('streams_' + backend, stream_tests,
    args: criterion_args,
    env: environment,
    timeout: 600,
  )
endforeach
