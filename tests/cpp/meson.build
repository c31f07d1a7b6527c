# A sanitizer's run-time library must come from one compiler.
if (is_usual_platform and add_languages('cpp', native: false, required: false) and
    (get_option('b_sanitize') == 'none' or meson.get_compiler('cpp').get_id() == cc.get_id()))
  cpp_sources = files('concurrency.cpp', 'task.cpp')
  cpp_dependencies = [test_support]
  if has_http and openssl.found()
    cpp_sources += files('http.cpp')
    cpp_dependencies += weft_http_static
  endif

  # Optimising these tests would take far longer than running them.
  test('cpp',
    executable('cpp', 'c_side.c', cpp_sources,
      dependencies: cpp_dependencies,
      override_options: ['cpp_std=gnu++20', 'optimization=0'],
    ),
    args: criterion_args,
    timeout: 600,
  )

  clangxx = find_program('clang++', required: false)
  if clangxx.found() and get_option('b_sanitize') == 'none'
    test('cpp_with_clang', clangxx,
      args: ['-std=c++20', '-Wall', '-Wextra', '-Werror', '-fsyntax-only',
        '-I' + meson.project_source_root() / 'include', cpp_sources],
      timeout: 600,
    )
  endif
endif
