/* Opening, auditing and closing the sockets of scenarios. */
#pragma once

#include "faults/scenarios/scenario.h"

int listen_on_loopback(weft_socket *listener, weft_address *address);

/* Like weft_socket_pair, but over TCP. After a failure nothing is open. */
WEFT_ASYNC_DECLARE(int, connect_pair, ((weft_socket *, ends), (struct script, script)));

/* Ends what `ends[0]` sends, and checks the pattern in all that `ends[1]` has yet to receive.
 * Gives the new `*received`. */
size_t drain_pattern(const weft_socket ends[2], size_t *received);

/* A reset leaves no port waiting, which a long run would use up. */
void reset_on_close(weft_socket socket);

/* Closes with a reset. */
void hang_up(weft_socket socket);

void close_pair(const weft_socket ends[2]);
