stream_tests = executable('streams',
  files('../file/file.c', '../process/process.c', 'framing.c', 'stream.c', 'tls.c'),
  dependencies: test_support,
)
foreach backend : ['io_uring', 'epoll']
  test('streams-' + backend, stream_tests,
    args: criterion_args,
    env: {'WEFT_BACKEND': backend},
    timeout: 600,
  )
endforeach
