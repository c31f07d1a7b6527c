library_sources += files(
  'job.c',
  'pool.c',
  'queue.c',
  'staffing.c',
  'thread.c',
)
