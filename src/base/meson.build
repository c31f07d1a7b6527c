library_sources += files(
  'cgroup.c',
  'cpu_list.c',
  'deque.c',
  'futex.c',
  'lock.c',
  'memory/heap.c',
  'memory/poison.c',
  'memory/pool.c',
  'memory/source.c',
  'misuse.c',
  'thread.c',
  'topology.c',
)
