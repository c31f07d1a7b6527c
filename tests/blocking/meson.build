test('blocking',
  executable('blocking',
    files(
      'pool.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
