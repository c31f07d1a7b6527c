test('runtime',
  executable('runtime',
    files(
      'lifecycle.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
