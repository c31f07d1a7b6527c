# Sanitizers cannot follow abandoned fibers, and link-time optimisation bypasses --wrap.
model_options = ['b_sanitize=none', 'b_lto=false', 'b_coverage=false', 'optimization=2']
model_args = [
  '-DWEFT_ATOMICS_HEADER="checker/seam.h"',
  '-DWEFT__CHANNEL_BACKOFFS=0',
  '-DWEFT__LOCK_SPINS=1',
  '-DWEFT__MUTEX_MOST_LOSSES=1',
  '-DWEFT__STRIPES=2',
  '-DWEFT__SUBMISSION_SLOTS=2',
  '-DWEFT__WAKEUP_SPINS=1',
]

# This only makes the compiler report each plain access, to the hooks in checker/plain.c.
plain_access_args = meson.get_compiler('c').get_supported_arguments('-fsanitize=thread')
if plain_access_args.length() > 0
  model_args += '-DMODEL_SEES_PLAIN_ACCESSES'
endif
model_inc = [src_inc, include_directories('.')]

# The shipped source, with its atomics swapped for the checker's.
modelled_weft = static_library('modelled_weft', library_sources,
  c_args: model_args + feature_args + plain_access_args + [
    '-DWEFT__BUILDING_LIBRARY',
    '-g1',
    # The library's destructors would run its atomics at exit, when there is no model.
    '-Ddestructor(priority)=unused',
  ],
  include_directories: model_inc,
  dependencies: library_dependencies + [jemalloc.partial_dependency(compile_args: true, includes: true)],
  override_options: model_options,
)

checker = static_library('model_checker',
  files(
    'checker/explore.c',
    'checker/heap.c',
    'checker/locations.c',
    'checker/memory.c',
    'checker/mutation.c',
    'checker/plain.c',
    'checker/sites.c',
    'checker/threads.c',
    'checker/trace.c',
    'checker/waits.c',
  ),
  c_args: model_args,
  include_directories: model_inc,
  override_options: model_options,
)

# The checker and the stand-ins come first on the link line, so their definitions win.
model_checker = declare_dependency(
  link_whole: checker,
  link_with: modelled_weft,
  include_directories: model_inc,
  compile_args: model_args + feature_args,
  link_args: [
    '-Wl,--allow-multiple-definition',
    '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free',
  ],
  dependencies: [library_dependencies, criterion],
)

model_programs = {
  'base': files(
    'base/heap.c',
    'base/inbox.c',
    'base/lock.c',
    'self_test/faults.c',
    'self_test/litmus.c',
    'self_test/mutation.c',
    'self_test/plain.c',
    'self_test/search.c',
  ),
  'blocking': files('blocking/thread_pool.c'),
  'task': files(
    'stand_in/memory.c',
    'stand_in/scheduler.c',
    'task/claim.c',
    'task/observer.c',
    'task/state.c',
    'task/stripes.c',
    'task/wakeup.c',
  ),
  'executor': files(
    'executor/membership.c',
    'executor/parking.c',
    'executor/queue.c',
    'executor/rescue.c',
    'executor/shutdown.c',
    'stand_in/memory.c',
    'stand_in/system.c',
  ),
  'sync': files(
    'stand_in/memory.c',
    'stand_in/scheduler.c',
    'sync/channel.c',
    'sync/events.c',
    'sync/locks.c',
  ),
  'io': files(
    'io/buffer.c',
    'io/cancelling.c',
    'io/closing.c',
    'io/events.c',
    'io/files.c',
    'io/homes.c',
    'io/jobs.c',
    'io/rescue.c',
    'io/reservations.c',
    'io/ring.c',
    'io/stream.c',
    'stand_in/blocking.c',
    'stand_in/kernel/epoll.c',
    'stand_in/kernel/files.c',
    'stand_in/kernel/ring.c',
    'stand_in/memory.c',
    'stand_in/workers.c',
  ),
}

stood_in_for = {
  'executor': ['clock_gettime', 'prctl', 'pthread_join', 'pthread_self'],
  'io': ['accept4', 'close', 'epoll_create1', 'epoll_ctl', 'epoll_wait', 'eventfd', 'eventfd_write',
    'fsync', 'getsockopt', 'io_uring_get_events', 'io_uring_queue_exit',
    'io_uring_queue_init_params', 'io_uring_submit', 'poll', 'read', 'recv', 'send'],
}

mutation_runs = []
foreach name, sources : model_programs
  program = executable(name + '_models', sources,
    dependencies: model_checker,
    link_args: name in stood_in_for ? '-Wl,--wrap=' + ',--wrap='.join(stood_in_for[name]) : [],
    override_options: model_options,
  )
  test(name + '_models', program, args: criterion_args, suite: 'model', timeout: 600)
  if meson.can_run_host_binaries()
    mutation_runs += run_target('mutate-' + name, command: [program, '--jobs=1'], env: {'MODEL_MUTATE': '1'})
  endif
endforeach
if meson.can_run_host_binaries()
  alias_target('mutate', mutation_runs)
endif
