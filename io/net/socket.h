/* Making sockets. Any thread may call this. */
#pragma once

#include "io/core/control.h"

/* Checks the arguments, and opens a listener, a client or a datagram socket, as `kind` says. */
int weft__socket_open(weft_socket *socket, enum weft__opening_kind kind,
                      const weft_address *address, const weft_socket_options *options);
