test('compat', python,
  args: unittest + 'tests.compat.test_release',
  kwargs: tooling_test + {
    'env': tooling_test['env'] + {'WEFT_TEST_OPENSSL': openssl.found() ? '1' : '0'},
  },
)
