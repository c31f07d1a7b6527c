project('weft', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
add_project_arguments(
  cc.get_supported_arguments(
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wno-psabi',
    # These catch most C locals that are used across an await.
    '-Werror=uninitialized',
    '-Werror=maybe-uninitialized',
    '-Werror=conditional-uninitialized',
    # Fences here only order flags against each other. Data always moves by acquire and release.
    '-Wno-tsan',
  ),
  language: 'c',
)

# To clang, a wrapper such as a select shadows itself when it is nested.
if cc.get_id() == 'gcc'
  add_project_arguments('-Wshadow', language: 'c')
endif

# The tests run Valgrind, and Debian's cannot read clang's DWARF 5.
if get_option('tests') and get_option('debug') and cc.get_id() == 'clang'
  add_project_arguments('-gdwarf-4', language: 'c')
endif

public_inc = include_directories('include')
src_inc = include_directories('include', 'src')

subdir('src')
subdir('packaging')
if get_option('examples') and not meson.is_subproject()
  subdir('examples')
endif
if get_option('tests') and not meson.is_subproject()
  subdir('tests')
endif
if get_option('benches') and not meson.is_subproject()
  subdir('benches')
endif
