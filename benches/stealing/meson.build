stealing = executable(
  'stealing',
  files('events.c', 'machine.c', 'main.c', 'scheduler.c', 'workload.c'),
  files('../../executor/policy/placement.c', '../../executor/policy/sharing.c'),
  include_directories: src_inc,
  dependencies: meson.get_compiler('c').find_library('m', required: false),
)
