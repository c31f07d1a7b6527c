/* A bounded pool of connections, which any task may use. They are opened when they are needed. */
#pragma once

#include "connection.h"

struct pool {
    const char *connection_string;
    /* A queue of the connections that nobody is using, whether open or closed. */
    WEFT_SENDER(struct connection) returns;
    WEFT_RECEIVER(struct connection) unused;
};

/* Returns 0 or `-ENOMEM`. pool_free is due either way, once every task has ended. */
int pool_init(struct pool *pool, const char *connection_string, size_t size);
void pool_free(struct pool *pool);

/* Like connection_query, on the next free connection. It gives `-EBUSY` if the deadline passes
 * before one is free. Cancelling it stops the query in PostgreSQL too, although a write may have
 * been committed by then. For the same reason a query whose connection broke is not repeated. */
async int pool_query(struct pool *pool, const char *sql, const char *const *values,
                     PGresult **rows);
