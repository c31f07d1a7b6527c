test('base',
  executable('base',
    files(
      'cgroup.c',
      'cpu_list.c',
      'heap.c',
      'random.c',
      'topology.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)
