test('stress',
  executable('stress', files('census.c', 'main.c', 'program.c', 'round.c'),
    link_with: scenario_library,
    dependencies: test_support,
  ),
  args: ['4', '1'],
  timeout: 600,
)
