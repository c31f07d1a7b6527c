library_sources += files(
  'backend.c',
)
