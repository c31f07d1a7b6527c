/* One connection to PostgreSQL, driven through libpq's non-blocking calls. One task uses it at a
 * time. Errors of the database are logged here, so callers see only an errno. */
#pragma once

/* This comes before plain.h, because it has a parameter that is named `async`. */
#include <libpq-fe.h>

#include <weft/plain.h>

/* Zero is closed. */
struct connection {
    PGconn *postgres;
    weft_pollable socket;
};

/* Gives 0, `-ENOTCONN` if the database cannot be reached, or another error. After an error the
 * connection is closed. */
async int connection_open(struct connection *connection, const char *connection_string);

void connection_close(struct connection *connection);

/* Says whether it is open and idle, and the server has not ended it. */
bool connection_is_usable(const struct connection *connection);

/* Says whether the server may still be running a query, as after a cancellation. */
bool connection_is_busy(const struct connection *connection);

/* Runs one statement, with `values` for $1, $2 and so on, up to a NULL. Gives 0, `-ENOTCONN` if the
 * connection broke, `-EIO` if the statement failed, or the cancellation error. `*rows` must start
 * as NULL, and is the caller's to clear whatever the result. */
async int connection_query(struct connection *connection, const char *sql,
                           const char *const *values, PGresult **rows);

/* Makes the server stop its query, and waits until it has. Close the connection afterwards. */
async int connection_cancel(struct connection *connection);
