test('executor',
  executable('executor',
    files(
      'policy.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
