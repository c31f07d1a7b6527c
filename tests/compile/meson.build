test('compile', python,
  args: unittest + ['tests.compile.test_headers', 'tests.compile.test_layers',
                    'tests.compile.test_mistakes', 'tests.compile.test_weft_check'],
  kwargs: tooling_test,
)
