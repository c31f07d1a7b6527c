docs_libraries = {'WEFT_TEST_LIBRARY': libweft.get_shared_lib()}
if has_http
  docs_libraries += {'WEFT_TEST_HTTP_LIBRARY': libweft_http_shared}
endif

docs_env = {}
docs_depends = []
foreach name, library : docs_libraries
  docs_env += {name: library.full_path()}
  docs_depends += library
endforeach

test('docs', python,
  args: unittest + 'tests.docs.test_programs',
  kwargs: tooling_test + {'env': docs_env, 'depends': docs_depends},
)

test('docs_links', python,
  args: unittest + 'tests.docs.test_links',
  kwargs: tooling_test + {'env': {}, 'depends': []},
)
