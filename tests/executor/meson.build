test('executor',
  executable('executor',
    files(
      'batch.c',
      'membership.c',
      'policy.c',
      'rescue.c',
      'spawn.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
