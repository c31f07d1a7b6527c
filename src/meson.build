threads = dependency('threads')
liburing = dependency('liburing', version: '>=2.3')
numa = dependency('numa', required: get_option('numa'))
jemalloc = dependency('jemalloc', required: get_option('jemalloc'))
openssl = dependency('openssl', version: '>=3.0', required: get_option('tls'))

feature_args = [
  '-DWEFT_HAVE_JEMALLOC=@0@'.format(jemalloc.found().to_int()),
  '-DWEFT_HAVE_NUMA=@0@'.format(numa.found().to_int()),
  '-DWEFT_HAVE_OPENSSL=@0@'.format(openssl.found().to_int()),
]

# Each folder depends only on those before it.
library_sources = []
foreach folder : ['base', 'task', 'time', 'sync', 'blocking', 'executor', 'io', 'runtime']
  subdir(folder)
endforeach

# Only jemalloc's header is used: whether to link it is the program's choice.
library_dependencies = [threads, liburing, numa, openssl]
version_script = meson.project_source_root() / 'packaging/weft.map'
libweft = both_libraries('weft', library_sources,
  c_args: feature_args + ['-DWEFT__BUILDING_LIBRARY', '-fno-semantic-interposition'],
  include_directories: src_inc,
  dependencies: library_dependencies + [jemalloc.partial_dependency(compile_args: true, includes: true)],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  install: true,
)

weft_static = declare_dependency(
  link_with: libweft.get_static_lib(),
  include_directories: public_inc,
  dependencies: library_dependencies,
)

# What `dependency('weft')` gives a project that has weft as a subproject.
weft_dep = get_option('default_library') == 'static' ? weft_static : declare_dependency(
  link_with: libweft.get_shared_lib(),
  include_directories: public_inc,
  dependencies: threads,
)
meson.override_dependency('weft', weft_dep)
