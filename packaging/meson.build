install_subdir('../include/weft', install_dir: get_option('includedir'))
install_data('../tools/gdb/weft.py', install_dir: get_option('datadir') / 'weft/gdb')
install_data('../LICENSE', install_dir: get_option('datadir') / 'doc/weft')

# Named by hand, since Meson would add jemalloc and so replace a static program's malloc.
private_packages = []
foreach each : [liburing, numa, openssl]
  if each.found()
    private_packages += each.name()
  endif
endforeach

import('pkgconfig').generate(
  name: 'weft',
  description: 'An async runtime for C',
  libraries: ['-L${libdir}', '-lweft'],
  libraries_private: '-pthread',
  requires_private: private_packages,
)

foreach name : ['weft-config.cmake', 'weft-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
      'private_packages': ' '.join(private_packages),
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/weft',
  )
endforeach

# Python follows the link, and finds the package beside the script.
check_home = get_option('datadir') / 'weft'
weft_check = find_program('../tools/weft-check')
meson.override_find_program('weft-check', weft_check)
install_data('../tools/weft-check', install_dir: check_home, install_mode: 'rwxr-xr-x')
install_subdir('../tools/weft_check', install_dir: check_home, exclude_directories: '__pycache__')
install_symlink('weft-check',
  pointing_to: (get_option('bindir') == 'bin' ? '..' : get_option('prefix')) / check_home / 'weft-check',
  install_dir: get_option('bindir'),
)
