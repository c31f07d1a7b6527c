host_tests = executable('host',
  files(
    'after_a_stall.c',
    'children.c',
    'descriptors.c',
    'devices.c',
    'direct_files.c',
    'disturbance.c',
    'duplicates.c',
    'durability.c',
    'forking.c',
    'full_pool.c',
    'host.c',
    'inheritance.c',
    'lingering.c',
    'long_transfers.c',
    'memory.c',
    'refusals.c',
    'release.c',
    'signals.c',
    'slow_disk.c',
    'sockets.c',
    'stall.c',
    'starvation.c',
    'stuck_workers.c',
    'watching.c',
  ),
  dependencies: conformance_support,
)

foreach name, environment : io_environments
  test('host_' + name, host_tests, args: criterion_args, env: environment, timeout: 600)
endforeach
