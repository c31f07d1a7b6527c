executable('weft_tasks',
  files('weft/forking.c', 'weft/messaging.c', 'weft/reading.c', 'weft/spawning.c', 'weft/tasks.c', 'weft/waiting.c'),
  dependencies: weft_static,
)

subdir('simulation')
