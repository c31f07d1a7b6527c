test('docs', python, args: unittest + 'tests.docs.test_programs', kwargs: tooling_test)
