test('runtime',
  executable('runtime',
    files(
      'cancelling_shutdown.c',
      'lifecycle.c',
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
      'test_runtime.c',
      'trace.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)

test('trace_json', find_program('python3'),
  args: [files('trace_json.py'), executable('traced', 'traced.c', dependencies: test_support)],
  timeout: 600,
)

if get_option('debug')
  test('gdb_command', find_program('python3'),
    args: [
      files('gdb_command.py', '../../tools/gdb/weft.py'),
      executable('debugged', 'debugged.c', dependencies: test_support),
    ],
    timeout: 600,
  )
endif
