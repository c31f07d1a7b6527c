library_sources += files(
  'sleep.c',
  'wheel.c',
)
