test('time',
  executable('time',
    files(
      'sleep.c',
      'wheel.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
