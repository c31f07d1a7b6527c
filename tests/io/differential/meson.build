differential_tests = executable('differential',
  files('compare.c', 'inside.c', 'opening.c', 'outside.c', 'play.c', 'sequence.c'),
  dependencies: conformance_support,
)

test('differential', differential_tests, args: criterion_args, timeout: 600)
