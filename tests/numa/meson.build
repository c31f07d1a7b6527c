test('numa',
  executable('numa', files('buffers.c', 'refusal.c', 'workers.c'), dependencies: test_support),
  args: criterion_args,
  timeout: 600,
)

# These need the machine that `./dev test-vm` emulates.
executable('numa_machine',
  files('machine.c', 'memory.c', 'scheduling.c', 'topology.c', 'workers.c'),
  dependencies: test_support,
)
