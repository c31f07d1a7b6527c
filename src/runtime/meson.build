library_sources += files(
  'block_on.c',
  'metrics.c',
  'options.c',
  'printer.c',
  'prometheus.c',
  'runtime.c',
  'shutdown.c',
  'trace_json.c',
  'version.c',
)
