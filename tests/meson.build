criterion = dependency('criterion')
python = find_program('python3')
test_inc = include_directories('.')

test_support = declare_dependency(
  link_whole: static_library('test_support',
    files('support/harness.c', 'support/process.c', 'support/tasks.c', 'support/tsan.c'),
    include_directories: [src_inc, test_inc],
    dependencies: criterion,
  ),
  include_directories: [src_inc, test_inc],
  compile_args: feature_args,
  dependencies: [weft_static, criterion],
)

# A test that hangs fails by its own limit, with its name.
criterion_args = ['--timeout=180', '--jobs=2']

subdir('base')
subdir('task')
subdir('time')
subdir('sync')
subdir('blocking')
subdir('executor')
subdir('io')
subdir('io/stream')
subdir('runtime')
if get_option('examples')
  subdir('examples')
endif
subdir('numa')
subdir('sanitizers')

# Sanitizers would add nothing to the rest.
if get_option('b_sanitize') == 'none'
  subdir('model')

  unittest = ['-B', '-m', 'unittest']
  tooling_test = {
    'suite': 'tooling',
    'workdir': meson.project_source_root(),
    'env': {'WEFT_TEST_LIBRARY': libweft.get_shared_lib().full_path()},
    'depends': libweft.get_shared_lib(),
    'timeout': 900,
  }
  subdir('abi')
  subdir('compile')
  subdir('docs')
  subdir('install')
endif
subdir('faults')
subdir('stress')
subdir('fuzz')
