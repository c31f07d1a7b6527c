test('calls',
  executable('calls', files('erased.c', 'generator.c', 'pointer.c'),
    weft_plain.process('plain.c'),
    dependencies: test_support,
  ),
  args: criterion_args,
  timeout: 600,
)

test('calls_types', find_program('types.sh'),
  args: [meson.project_source_root() / 'include', cc.cmd_array()],
)
