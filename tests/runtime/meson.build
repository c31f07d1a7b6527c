test('runtime',
  executable('runtime',
    files(
      'cancelling_shutdown.c',
      'lifecycle.c',
      'options.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)

test('observability',
  executable('observability',
    files(
      'dump.c',
      'metrics.c',
      'printer.c',
      'trace.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)

test('test_runtime',
  executable('test_runtime',
    files(
      'real_things.c',
      'replay.c',
      'test_runtime.c',
      'virtual_time.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)

test('trace_json', python,
  args: [files('trace_json.py'), executable('traced', 'traced.c', dependencies: test_support)],
  timeout: 600,
)

if get_option('debug')
  test('gdb_command', python,
    args: [
      files('gdb_command.py', '../../tools/gdb/weft.py'),
      executable('debugged', 'debugged.c', dependencies: test_support),
    ],
    timeout: 600,
  )
endif
