library_sources += files(
  'block_on.c',
  'options.c',
  'runtime.c',
  'shutdown.c',
  'version.c',
)
