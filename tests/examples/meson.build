foreach name : ['kv_server', 'pipeline']
  test(name, find_program('python3'), args: [files(name + '.py'), examples[name]], timeout: 300)
endforeach

foreach name : ['chat_server', 'echo_server', 'http_server', 'h2_server', 'proxy', 'file_copy'] + (curl.found() ? ['fetch'] : [])
  foreach backend, environment : io_environments
    test(name + '_' + backend, find_program('python3'),
      args: ['-B', '-m', 'tests.examples.' + name, examples[name]],
      workdir: meson.project_source_root(),
      env: environment + {'WEFT_TEST_SANITIZER': get_option('b_sanitize')},
      timeout: 300,
    )
  endforeach
endforeach

test('http_inspection', find_program('python3'),
  args: [files('http_inspection.py'), examples['http_server']],
  timeout: 300,
)
