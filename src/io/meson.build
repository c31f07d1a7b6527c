library_sources += files(
  'backend.c',
  'buffer_pool.c',
  'epoll/driver.c',
  'file/metadata.c',
  'file/open.c',
  'file/splice.c',
  'file/transfer.c',
  'handle.c',
  'handle_table.c',
  'net/accept.c',
  'net/address.c',
  'net/connect.c',
  'net/lookup.c',
  'net/multicast.c',
  'net/passing.c',
  'net/receive.c',
  'net/send.c',
  'net/socket.c',
  'net/udp.c',
  'operation.c',
  'process/process.c',
  'readiness.c',
  'signals.c',
  'stream/byte_queue.c',
  'stream/copy.c',
  'stream/framing.c',
  'stream/pipe.c',
  'stream/read.c',
  'stream/stream.c',
  'stream/write.c',
  'uring/acceptor.c',
  'uring/buffer_ring.c',
  'uring/driver.c',
  'uring/registration.c',
  'uring/ring.c',
  'uring/setup.c',
)

if openssl.found()
  library_sources += files('stream/tls.c', 'stream/tls_context.c')
else
  library_sources += files('stream/tls_absent.c')
endif
