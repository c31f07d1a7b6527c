runner_inc = include_directories('.')
runner = declare_dependency(
  link_with: static_library('runner', 'runner.c', include_directories: runner_inc),
  include_directories: runner_inc,
)

test('runner', find_program('verdicts.sh'),
  args: executable('samples', 'samples.c', dependencies: runner),
)
