test('stress',
  executable('stress', files('main.c', 'program.c', 'round.c'), dependencies: scenarios),
  args: ['5', '1'],
  timeout: 600,
)
