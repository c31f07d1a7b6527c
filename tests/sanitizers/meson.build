judge = find_program('judge.sh')
sanitizer = get_option('b_sanitize')
misuses_of_memory = [
  'finished_frame',
  'frame_after_other_tasks',
  'large_frame_after_other_tasks',
  'returned_buffer',
  'buffer_after_other_buffers',
]
mistakes = executable('mistakes', 'mistakes.c', dependencies: weft_static)

# Each is a name, the command before the program's name, what it must report, and for which.
checkers = []
if sanitizer == 'thread'
  checkers += [['tsan', [mistakes], 'ThreadSanitizer: data race', ['race']]]
elif sanitizer.contains('address')
  checkers += [['asan', [mistakes], 'use-after-poison', misuses_of_memory]]
elif sanitizer == 'none'
  # These two need no special build of the library.
  asan = '-fsanitize=address'
  if cc.has_link_argument(asan)
    checked = executable('mistakes_with_asan', 'mistakes.c',
      c_args: asan,
      link_args: asan,
      dependencies: weft_static,
    )
    checkers += [['asan', [checked], 'use-after-poison', misuses_of_memory]]
  endif
  valgrind = find_program('valgrind', required: false)
  if valgrind.found() and cc.has_header('valgrind/memcheck.h')
    command = [valgrind.full_path(), '--quiet', '--error-exitcode=1', '--fair-sched=yes', mistakes]
    checkers += [['valgrind', command, 'Invalid read', misuses_of_memory]]
  endif
endif

foreach checker : checkers
  foreach program : checker[3]
    test('@0@ catches @1@'.format(checker[0], program), judge,
      args: [checker[2], checker[1], program],
      suite: 'sanitizers',
      timeout: 60,
    )
  endforeach
  test(checker[0] + ' accepts hand_overs', find_program('env'),
    args: [checker[1], 'hand_overs'],
    suite: 'sanitizers',
    timeout: 60,
  )
endforeach
