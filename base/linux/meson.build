library_sources += files(
  'alarm.c',
  'cgroup.c',
  'child.c',
  'environment.c',
  'futex.c',
  'inheritance.c',
  'nodes.c',
  'pages.c',
  'text_file.c',
  'thread.c',
  'thread_control.c',
  'topology.c',
)
