judge = find_program('judge.sh')
sanitizer = get_option('b_sanitize')
misuses_of_memory = [
  'finished_frame',
  'frame_after_other_tasks',
  'large_frame_after_other_tasks',
  'returned_buffer',
  'buffer_after_other_buffers',
]
misuses_of_callees = ['finished_callee', 'callee_that_suspended']
mistakes = executable('mistakes', 'mistakes.c', dependencies: weft_static)

# Each is a name, the command before the program's name, what it must report, and for which.
checkers = []
if sanitizer == 'thread'
  checkers += [['tsan', [mistakes], 'ThreadSanitizer: data race', ['race']]]
elif sanitizer.contains('address')
  checkers += [['asan', [mistakes], 'use-after-poison', misuses_of_memory + misuses_of_callees]]
elif sanitizer == 'none' and is_glibc
  # These two need no special build of the library.
  asan = '-fsanitize=address'
  if cc.has_link_argument(asan)
    checked = executable('mistakes_with_asan', 'mistakes.c',
      c_args: asan,
      link_args: asan,
      dependencies: weft_static,
    )
    checkers += [['asan', [checked], 'use-after-poison', misuses_of_memory]]
    # On 32 bits the locals start inside one of ASan's words, and it then has no name for the fault.
    finding = cc.sizeof('void *') < 8 ? 'ERROR: AddressSanitizer' : 'use-after-poison'
    checkers += [['asan', [checked], finding, misuses_of_callees]]
    checkers += [['asan', [checked], '#0 ', ['unset_local']]]
  endif
  valgrind = find_program('valgrind', required: false)
  if valgrind.found() and cc.has_header('valgrind/memcheck.h')
    command = [valgrind.full_path(), '--quiet', '--error-exitcode=1', '--fair-sched=yes', mistakes]
    checkers += [['valgrind', command, 'Invalid read', misuses_of_memory]]
  endif
endif

commands = {}
foreach checker : checkers
  foreach program : checker[3]
    test('@0@ catches @1@'.format(checker[0], program), judge,
      args: [checker[2], checker[1], program],
      suite: 'sanitizers',
      timeout: 60,
    )
  endforeach
  commands += {checker[0]: checker[1]}
endforeach

foreach name, command : commands
  test(name + ' accepts hand_overs', find_program('env'),
    args: [command, 'hand_overs'],
    suite: 'sanitizers',
    timeout: 60,
  )
endforeach
