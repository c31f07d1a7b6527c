/* Datagrams with the details that travel as ancillary data. */
#pragma once

#include "io/drivers/posix/state.h"

int weft__enable_details(int socket, unsigned features);

ssize_t weft__attempt_receive_packets(struct weft__operation *operation);
ssize_t weft__attempt_send_packets(struct weft__operation *operation);
