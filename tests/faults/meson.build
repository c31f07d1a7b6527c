scenario_library = static_library('scenarios',
  files(
    'scenarios/connections.c',
    'scenarios/datagrams.c',
    'scenarios/files.c',
    'scenarios/processes.c',
    'scenarios/scenario.c',
    'scenarios/sockets.c',
    'scenarios/streams.c',
    'scenarios/sync.c',
    'scenarios/tasks.c',
    'scenarios/tls.c',
    'scenarios/workers.c',
    'supervisor.c',
  ),
  c_args: feature_args,
  include_directories: [src_inc, test_inc],
  dependencies: [criterion, openssl],
)

wrapped = '''
  malloc calloc aligned_alloc realloc reallocarray free mmap64 munmap pthread_create pthread_join
  eventfd timerfd_create signalfd epoll_create1 epoll_ctl epoll_wait ppoll sched_getaffinity
  sched_setaffinity madvise socket socketpair bind listen connect shutdown getsockname setsockopt
  io_uring_queue_init_params io_uring_register_probe io_uring_register_buf_ring
  io_uring_register_buffers_sparse io_uring_register_buffers_update_tag open64 close syscall
  recv send read accept4 recvmsg sendmsg recvmmsg sendmmsg getsockopt write preadv64v2 pwritev64v2
  sendfile64 splice fsync fallocate64 ftruncate64 fstat64 fstatat64 mkdir unlinkat renameat2 pipe2
  posix_spawnp
'''.split()

# The library once more, with the hooks of base/injection.h. Fortified calls have other names.
faults = executable('faults',
  files(
    '../support/harness.c',
    'cancellations.c',
    'completions.c',
    'files.c',
    'main.c',
    'resources.c',
    'sabotage.c',
    'site.c',
    'system_calls.c',
    'transfers.c',
    'trial.c',
  ),
  library_sources,
  c_args: feature_args + ['-DWEFT__BUILDING_LIBRARY', '-DWEFT__INJECTING=1', '-U_FORTIFY_SOURCE'],
  include_directories: [src_inc, test_inc],
  link_with: scenario_library,
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
  dependencies: [criterion, library_dependencies,
    jemalloc.partial_dependency(compile_args: true, includes: true)],
  override_options: ['optimization=1'],
)

foreach family : ['allocations', 'system_calls', 'completions', 'cancellations', 'sabotage']
  test('faults_' + family, faults, args: family, timeout: 900)
endforeach
