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
