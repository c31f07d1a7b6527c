test('sync',
  executable('sync',
    files(
      'broadcast.c',
      'channel.c',
      'events.c',
      'fifo.c',
      'locks.c',
      'stress.c',
      'support.c',
    ),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)

test('sync_types', find_program('types.sh'),
  args: [meson.project_source_root() / 'include', cc.cmd_array()],
)
