test('plain',
  executable('plain',
    weft_plain.process('language.c', 'later.c', 'runtime.c'),
    dependencies: test_support,
  ),
  args: criterion_args,
)

if is_variable('tooling_test')
  foreach name : ['differential', 'launcher', 'mistakes']
    test('weft-cc ' + name, python,
      args: unittest + ['tests.weft_cc.test_' + name],
      kwargs: tooling_test,
    )
  endforeach
endif
