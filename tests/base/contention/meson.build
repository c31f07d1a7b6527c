# The counter of benches/contention. It takes the sanitizer's calls itself, so none is linked.
counter_folder = meson.project_source_root() / 'benches/contention'
counter_options = ['b_lto=false', 'b_coverage=false', 'optimization=2']

test('contention_counter',
  executable('counter', 'counter.c',
    c_args: ['-DWEFT_ATOMICS_HEADER="benches/contention/seam.h"', '-fsanitize=thread'],
    include_directories: src_inc,
    link_with: static_library('counter',
      counter_folder / 'caches.c', counter_folder / 'machine.c', counter_folder / 'seam.c',
      override_options: counter_options,
    ),
    override_options: counter_options,
  ),
)
