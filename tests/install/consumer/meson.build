project('consumer', 'c')

executable('program', 'program.c', 'sum.c', dependencies: dependency('weft'))
run_target('check', command: [find_program('weft-check'), '-p', meson.project_build_root(), files('program.c')])
