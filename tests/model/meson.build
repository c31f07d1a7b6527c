# The checker replaces the atomics, the futex calls and malloc, so models compile the sources that
# they need themselves and never link the library.
model_checker = declare_dependency(
  sources: files(
    'checker/explore.c',
    'checker/heap.c',
    'checker/locations.c',
    'checker/memory.c',
    'checker/mutation.c',
    'checker/sites.c',
    'checker/threads.c',
    'checker/trace.c',
  ),
  include_directories: [src_inc, include_directories('.')],
  compile_args: '-DWEFT_ATOMICS_HEADER="checker/seam.h"',
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free',
)

models = executable(
  'models',
  files('self_test/faults.c', 'self_test/litmus.c', 'self_test/mutation.c'),
  dependencies: [model_checker, dependency('criterion')],
  # Sanitizers cannot follow abandoned fibers, and link-time optimisation bypasses --wrap.
  override_options: ['b_sanitize=none', 'b_lto=false', 'optimization=2'],
)
test('models', models, suite: 'model', timeout: 300)
