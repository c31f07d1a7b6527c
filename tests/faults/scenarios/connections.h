/* Opening, auditing and closing the sockets of scenarios. */
#pragma once

#include "faults/scenarios/scenario.h"

int listen_on_loopback(weft_socket *listener, weft_address *address);

/* Ends what `ends[0]` sends, and checks the pattern in all that `ends[1]` has yet to receive.
 * Gives the new `*received`. */
size_t drain_pattern(const weft_socket ends[2], size_t *received);

/* Closes with a reset. That leaves no port waiting, which a long run would use up. */
void hang_up(weft_socket socket);

void close_pair(const weft_socket ends[2]);
