#include "connection.h"

#include <err.h>
#include <poll.h>
#include <string.h>

#define PAUSE_BETWEEN_CANCELS WEFT_MS(250)

/* Even libpq's non-blocking way to connect looks up names and reads files, so its steps run on the
 * blocking pool. The waits between them hold no thread, and can be cancelled. */
WEFT_BLOCKING(PGconn *, start_connecting, ((const char *, connection_string)))
{
    const char *keys[] = {"fallback_application_name", "dbname", "client_encoding", NULL};
    const char *values[] = {"orders_api", connection_string, "UTF8", NULL};

    return PQconnectStartParams(keys, values, true);
}

WEFT_BLOCKING(PostgresPollingStatusType, continue_connecting, ((PGconn *, postgres)))
{
    return PQconnectPoll(postgres);
}

/* PQcancel makes a connection of its own, and blocks until the server has closed that. */
WEFT_BLOCKING(void, send_cancel, ((PGcancel *, cancel)))
{
    char reason[256];

    if (!PQcancel(cancel, reason, sizeof reason))
        warnx("cannot cancel a query: %.*s", (int)strcspn(reason, "\n"), reason);
}

static int log_failure(const struct connection *connection, int error)
{
    const char *message = PQerrorMessage(connection->postgres);

    warnx("database: %.*s", (int)strcspn(message, "\n"), message);
    return error;
}

static async int shake_hands(struct connection *connection)
{
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;

    while (PQstatus(connection->postgres) != CONNECTION_BAD) {
        /* libpq takes a new socket for each address that it tries. */
        weft_close(connection->socket);
        try(weft_pollable_open(&connection->socket, PQsocket(connection->postgres)));
        if (step == PGRES_POLLING_OK)
            return PQsetnonblocking(connection->postgres, true) == 0 ? 0 : -ENOTCONN;
        try(await(weft_ready(connection->socket,
                             step == PGRES_POLLING_READING ? WEFT_READABLE : WEFT_WRITABLE)));
        try(await(weft_offload(continue_connecting(connection->postgres), &step)));
    }
    return log_failure(connection, -ENOTCONN);
}

async int connection_open(struct connection *connection, const char *connection_string)
{
    try(await(weft_offload(start_connecting(connection_string), &connection->postgres)));

    int status = connection->postgres ? await(shake_hands(connection)) : -ENOMEM;

    if (status < 0)
        connection_close(connection);
    return status;
}

void connection_close(struct connection *connection)
{
    weft_close(connection->socket);
    PQfinish(connection->postgres);
    *connection = (struct connection){0};
}

bool connection_is_usable(const struct connection *connection)
{
    struct pollfd input = {.fd = PQsocket(connection->postgres), .events = POLLIN};

    /* The server writes to an idle session only to say that it is ending it. */
    return PQtransactionStatus(connection->postgres) == PQTRANS_IDLE && poll(&input, 1, 0) == 0;
}

bool connection_is_busy(const struct connection *connection)
{
    return PQtransactionStatus(connection->postgres) == PQTRANS_ACTIVE;
}

/* Sends what libpq has queued, and reads until PQgetResult would not block. */
static async int await_result(struct connection *connection)
{
    for (;;) {
        int has_output = PQflush(connection->postgres);

        if (has_output < 0)
            return log_failure(connection, -ENOTCONN);
        if (!PQisBusy(connection->postgres))
            return 0;
        try(await(
            weft_ready(connection->socket, WEFT_READABLE | (has_output ? WEFT_WRITABLE : 0))));
        if (!PQconsumeInput(connection->postgres))
            return log_failure(connection, -ENOTCONN);
    }
}

/* Reads to the end of the query, and keeps its last result. */
static async int finish_query(struct connection *connection, PGresult **last)
{
    for (;;) {
        try(await(await_result(connection)));

        PGresult *next = PQgetResult(connection->postgres);

        if (!next)
            return 0;
        PQclear(*last);
        *last = next;
    }
}

async int connection_query(struct connection *connection, const char *sql,
                           const char *const *values, PGresult **rows)
{
    int count = 0;

    while (values && values[count])
        count++;
    if (!PQsendQueryParams(connection->postgres, sql, count, NULL, values, NULL, NULL, 0))
        return log_failure(connection, -ENOTCONN);
    try(await(finish_query(connection, rows)));

    ExecStatusType outcome = PQresultStatus(*rows);

    return outcome == PGRES_TUPLES_OK || outcome == PGRES_COMMAND_OK
               ? 0
               : log_failure(connection, -EIO);
}

async int connection_cancel(struct connection *connection)
{
    PGcancel *cancel = PQgetCancel(connection->postgres);
    PGresult *ignored = NULL;
    int status;

    if (!cancel)
        return -ENOMEM;
    defer {
        PQfreeCancel(cancel);
        PQclear(ignored);
    }
    /* The server ignores a cancel that overtakes its query, so one may not be enough. */
    do {
        try(await(weft_offload(send_cancel(cancel), NULL)));
        status = await(weft_timeout(PAUSE_BETWEEN_CANCELS, finish_query(connection, &ignored)));
    } while (status == -ETIMEDOUT && !weft_cancelled());
    return status;
}
