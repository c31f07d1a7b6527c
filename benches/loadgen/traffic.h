/* Decides when each request is sent, and times its reply. */
#pragma once

#include "connection.h"

/* Sends one request outside any run and waits for its reply, which stays in the first slot. */
void traffic_greet(struct connection *connection, const struct route *route);

/* Lets runs use the connection. */
void traffic_enlist(struct connection *connection);

/* Loads the enlisted connections, waits for every reply, and prints the figures.
 * `aside` carries the plan's aside route, or is NULL. */
void traffic_run(double seconds, struct connection *aside);

/* Called by a protocol once a slot's reply is whole and correct. */
void traffic_complete(struct slot *slot);
