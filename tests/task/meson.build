test('task',
  executable('task',
    files(
      'async.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
