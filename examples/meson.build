examples = {}

examples += {'hello': executable('hello', 'hello.c', dependencies: weft_static)}

example_server = declare_dependency(
  link_with: static_library('example_server', 'common/server.c', dependencies: weft_static),
  include_directories: include_directories('.'),
  dependencies: weft_static,
)
examples += {'echo_server': executable('echo_server', 'echo_server.c', dependencies: example_server)}
examples += {'chat_server': executable('chat_server', 'chat_server.c', dependencies: example_server)}

# nghttp2 allocates for every stream, so this one chooses jemalloc. weft then uses its arenas too.
nghttp2 = dependency('libnghttp2', required: false)
if nghttp2.found()
  examples += {
    'h2_server': executable('h2_server',
      files('h2_server/main.c', 'h2_server/routes.c', 'h2_server/session.c'),
      dependencies: [example_server, nghttp2] + (get_option('b_sanitize') == 'none' ? [jemalloc] : []),
    ),
  }
endif

examples += {'pipeline': executable('pipeline', 'pipeline.c', dependencies: weft_static)}

examples += {
  'kv_server': executable('kv_server',
    files(
      'kv_server/client.c',
      'kv_server/commands.c',
      'kv_server/main.c',
      'kv_server/operation.c',
      'kv_server/request.c',
      'kv_server/shards.c',
      'kv_server/table.c',
    ),
    dependencies: example_server,
  ),
}

# Debian's http-parser has no pkg-config file.
example_http = declare_dependency(
  link_with: static_library('example_http', 'common/http.c', 'common/inspect.c',
    dependencies: example_server,
  ),
  dependencies: [example_server, cc.find_library('http_parser', has_headers: 'http_parser.h')],
)
examples += {'http_server': executable('http_server', 'http_server.c', dependencies: example_http)}

examples += {'proxy': executable('proxy', 'proxy.c', dependencies: example_server)}
examples += {'file_copy': executable('file_copy', 'file_copy.c', dependencies: weft_static)}

curl = dependency('libcurl', required: false)
if curl.found()
  examples += {'fetch': executable('fetch', 'fetch.c', dependencies: [weft_static, curl])}
endif
