executable('weft_tasks',
  files('weft/forking.c', 'weft/messaging.c', 'weft/reading.c', 'weft/spawning.c', 'weft/tasks.c', 'weft/waiting.c'),
  dependencies: weft_static,
)

if get_option('examples')
  executable('weft_server', 'weft/server.c', dependencies: example_http)
endif

subdir('simulation')
