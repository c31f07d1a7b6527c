# Each script, and the example that it tests.
example_scripts = {
  'chat_server': 'chat_server',
  'echo_server': 'echo_server',
  'fetch': 'fetch',
  'file_copy': 'file_copy',
  'h2_server': 'h2_server',
  'http_inspection': 'http_server',
  'http_restarts': 'http_server',
  'http_server': 'http_server',
  'kv_server': 'kv_server',
  'orders_api': 'orders_api',
  'pipeline': 'pipeline',
  'proxy': 'proxy',
  'restarts': 'echo_server',
}
on_one_backend = ['http_inspection', 'kv_server', 'orders_api', 'pipeline']

foreach script, example : example_scripts
  if example not in examples # its library is missing
    continue
  endif
  is_once = script in on_one_backend
  foreach backend, environment : is_once ? {'default': {}} : io_environments
    test(is_once ? script : script + '_' + backend, python,
      args: ['-B', '-m', 'tests.examples.' + script, examples[example]],
      workdir: meson.project_source_root(),
      env: environment + {'WEFT_TEST_SANITIZER': get_option('b_sanitize')},
      timeout: 300,
    )
  endforeach
endforeach
