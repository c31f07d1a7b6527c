library_sources += files(
  'dispatch.c',
  'job.c',
  'pool.c',
  'thread.c',
  'thread_pool.c',
)
