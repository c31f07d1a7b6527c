/* Kinds of operation whose `data` is a struct msghdr. */
#pragma once

#include "io/net/socket.h"

/* `size` is the room in its parts. A datagram that does not fit gives -EMSGSIZE. */
extern const struct weft__operation_kind weft__receiving_message;

/* Sends once. */
extern const struct weft__operation_kind weft__sending_message;
