examples = {}

examples += {'hello': executable('hello', 'hello.c', dependencies: weft_static)}

example_server = declare_dependency(
  link_with: static_library('example_server', 'common/server.c', dependencies: weft_static),
  include_directories: include_directories('.'),
  dependencies: weft_static,
)
examples += {'echo_server': executable('echo_server', 'echo_server.c', dependencies: example_server)}
