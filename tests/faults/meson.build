scenarios = declare_dependency(
  link_with: static_library('scenarios',
    files(
      'scenarios/scenario.c',
      'scenarios/sockets.c',
      'scenarios/sync.c',
      'scenarios/tasks.c',
      'scenarios/workers.c',
      'supervisor.c',
    ),
    c_args: feature_args,
    include_directories: [src_inc, test_inc],
    dependencies: criterion,
  ),
  dependencies: test_support,
)
