/* TLS on a connection. Any failure ends the program. */
#pragma once

#include "connection.h"

/* Does the handshake, and blocks until it is over. */
void tls_start(struct connection *connection);

void tls_send(struct connection *connection, const void *data, size_t length);

/* Takes bytes from the socket, and gives the protocol whatever whole records they complete. */
void tls_receive(struct connection *connection, const char *data, size_t length);
