library_sources += files(
  'job.c',
  'pool.c',
)
