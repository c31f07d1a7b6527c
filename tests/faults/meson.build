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
    'scenarios/terminals.c',
    'scenarios/tls.c',
    'scenarios/workers.c',
    'supervisor.c',
  ),
  c_args: feature_args,
  include_directories: [src_inc, test_inc],
  dependencies: [criterion, openssl],
)

wrapped = '''
  malloc calloc aligned_alloc reallocarray strndup open_memstream free mmap64 munmap madvise mbind
  pthread_create pthread_join sched_getaffinity sched_setaffinity prctl getrlimit64 nanosleep syscall
  numa_available numa_node_of_cpu numa_distance
  eventfd eventfd_write timerfd_create epoll_create1 epoll_ctl epoll_wait poll ppoll
  io_uring_queue_init_params io_uring_register_probe io_uring_register_buf_ring
  io_uring_register_buffers_sparse io_uring_register_buffers_update_tag
  socket socketpair bind listen connect shutdown getsockname getpeername getsockopt setsockopt
  if_nametoindex getaddrinfo accept4 recv send recvmsg sendmsg recvmmsg sendmmsg
  read write preadv64v2 pwritev64v2 sendfile64 splice
  open64 close fcntl64 ioctl lseek64 pipe2 fsync fdatasync fallocate64 ftruncate64 fstat64 fstatfs64
  fstatat64 mkdir unlinkat renameat2
  posix_spawnp posix_spawn_file_actions_adddup2 posix_spawn_file_actions_addchdir_np
  posix_spawn_file_actions_addclosefrom_np kill waitpid signalfd
'''.split()

# The library once more, with the hooks of base/injection.h. Fortified calls have other names.
faults = executable('faults',
  files(
    '../support/harness.c',
    'campaign.c',
    'cancellations.c',
    'completions.c',
    'errands.c',
    'file_calls.c',
    'main.c',
    'process_calls.c',
    'raw_calls.c',
    'resources.c',
    'runtime_calls.c',
    'sabotage.c',
    'site.c',
    'socket_calls.c',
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

foreach command : ['refusals', 'cancellations', 'sabotage']
  test('faults_' + command, faults, args: command, timeout: 900)
endforeach

if get_option('b_sanitize') == 'none'
  test('faults_table', python,
    args: unittest + 'tests.faults.test_table',
    kwargs: tooling_test + {
      'env': tooling_test['env'] + {'WEFT_TEST_FAULTS': faults.full_path()},
      'depends': [tooling_test['depends'], faults],
    },
  )
endif
