# The host and differential tests build on these steps too.
conformance_support = declare_dependency(
  link_with: static_library('conformance_support', files('setting.c', 'steps.c'),
    dependencies: test_support,
  ),
  dependencies: test_support,
)

conformance_tests = executable('conformance',
  files(
    'attributes.c',
    'children.c',
    'connecting.c',
    'copies.c',
    'datagrams.c',
    'directories.c',
    'ending.c',
    'file_copies.c',
    'files.c',
    'input.c',
    'input_rules.c',
    'many_waiters.c',
    'output.c',
    'output_rules.c',
    'packets.c',
    'pipes.c',
    'readiness.c',
    'signals.c',
    'streams.c',
    'successors.c',
    'terminals.c',
    'transfers.c',
    'watching.c',
  ),
  dependencies: conformance_support,
)

foreach name, environment : io_environments
  test('conformance_' + name, conformance_tests,
    args: criterion_args,
    env: environment,
    timeout: 600,
  )
endforeach
