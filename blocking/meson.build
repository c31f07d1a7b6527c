library_sources += files(
  'dispatch.c',
  'job.c',
  'pool.c',
  'submit.c',
  'thread.c',
)
