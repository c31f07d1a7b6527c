executable('weft_tasks',
  files(
    'weft/cooperating.c',
    'weft/forking.c',
    'weft/grouping.c',
    'weft/locking.c',
    'weft/messaging.c',
    'weft/offloading.c',
    'weft/pipelines.c',
    'weft/reading.c',
    'weft/requests.c',
    'weft/spawning.c',
    'weft/tasks.c',
    'weft/trees.c',
    'weft/waiting.c',
    'weft/workload.c',
  ),
  dependencies: weft_static,
)

if get_option('examples') and has_http
  server = executable('weft_server', weft_plain.process('weft/server.c'), dependencies: example_http)
  # nghttp2 allocates for every stream, so this is the one that meets other HTTP libraries.
  executable('weft_server_jemalloc',
    objects: server.extract_all_objects(recursive: false),
    dependencies: [example_http] + (get_option('b_sanitize') == 'none' ? [jemalloc] : []),
  )
endif

subdir('stealing')
subdir('contention')
subdir('simulation')
