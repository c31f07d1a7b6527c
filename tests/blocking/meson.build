test('blocking',
  executable('blocking',
    files(
      'affinity.c',
      'pool.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
