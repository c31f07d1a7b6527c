example_server = declare_dependency(
  link_with: static_library('example_server', 'common/server.c', dependencies: weft_static),
  include_directories: include_directories('.'),
  dependencies: weft_static,
)

# Debian's http-parser has no pkg-config file.
example_http = declare_dependency(
  link_with: static_library('example_http', 'common/http.c', 'common/inspect.c',
    dependencies: example_server,
  ),
  dependencies: [example_server, cc.find_library('http_parser', has_headers: 'http_parser.h')],
)

examples = {}
foreach name, dependency : {
  'chat_server': example_server,
  'echo_server': example_server,
  'file_copy': weft_static,
  'hello': weft_static,
  'http_server': example_http,
  'pipeline': weft_static,
  'proxy': example_server,
}
  examples += {name: executable(name, name + '.c', dependencies: dependency)}
endforeach

examples += {
  'kv_server': executable('kv_server',
    files(
      'kv_server/blpop.c',
      'kv_server/client.c',
      'kv_server/commands.c',
      'kv_server/main.c',
      'kv_server/operation.c',
      'kv_server/request.c',
      'kv_server/shards.c',
      'kv_server/table.c',
      'kv_server/wire.c',
    ),
    dependencies: example_server,
  ),
}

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

curl = dependency('libcurl', required: false)
if curl.found()
  examples += {'fetch': executable('fetch', 'fetch.c', dependencies: [weft_static, curl])}
endif
