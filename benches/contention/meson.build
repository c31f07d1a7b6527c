# The compiler reports each plain access to seam.c, where no sanitizer is linked.
if not cc.has_argument('-fsanitize=thread') or cc.sizeof('void *') < 8 or get_option('b_sanitize') != 'none'
  subdir_done()
endif

counted_args = ['-DWEFT_ATOMICS_HEADER="benches/contention/seam.h"', '-g']
counted_options = ['b_lto=false', 'b_coverage=false', 'optimization=2']

# With sibling calls, an access in last place would be blamed on the function's caller.
counted_weft = static_library('counted_weft', library_sources,
  c_args: counted_args + feature_args + ['-DWEFT__BUILDING_LIBRARY', '-fsanitize=thread', '-fno-optimize-sibling-calls'],
  include_directories: src_inc,
  dependencies: library_dependencies + [jemalloc.partial_dependency(compile_args: true, includes: true)],
  override_options: counted_options,
  build_by_default: false,
)

executable('contention',
  files('caches.c', 'doorbells.c', 'machine.c', 'main.c', 'platform.c', 'scenarios.c', 'seam.c', 'sources.c'),
  c_args: counted_args,
  include_directories: src_inc,
  link_with: counted_weft,
  link_args: '-Wl,--wrap=clock_gettime',
  dependencies: library_dependencies,
  pie: true,
  override_options: counted_options,
  build_by_default: false,
)
