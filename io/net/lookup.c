/* Looking up the addresses of a name, and the name of an address.
 *
 * The system's resolver blocks and cannot be interrupted, so each query runs as a blocking job:
 *
 * 1. The task copies its query into a job on the look-up pool, and joins the job.
 * 2. If the task is cancelled, it detaches the job and returns at once. The job borrows nothing
 *    from the task, and drop_answer frees its result.
 * 3. A runtime's shutdown cancels the job itself, even if the task is shielded and still needs an
 *    answer. Such a task starts the job once more, and that job ignores cancellation. */
#include "io/net/lookup.h"

#include "blocking/pool.h"
#include "io/core/address.h"
#include "io/core/control.h"
#include "task/await.h"

#include <stdlib.h>
#include <string.h>
#include <weft/blocking.h>
#include <weft/cancel.h>
#include <weft/network.h>
#include <weft/worker.h>

struct query {
    bool is_reverse, ignores_cancellation;
    union {
        char host[WEFT_HOST_NAME_SIZE];
        weft_address address; /* if it is a reverse query */
    };
};

struct answer {
    int result;              /* how many addresses, 0 for a name, or a negative errno */
    weft_address *addresses; /* from malloc, or NULL */
    char name[WEFT_HOST_NAME_SIZE];
};

WEFT_BLOCKING(struct answer, resolve, ((struct query, query)))
{
    struct answer answer = {.result = query.ignores_cancellation ? 0 : weft_cancelled()};
    const struct weft__control forward = {.kind = WEFT__RESOLVE,
                                          .lookup = {query.host, &answer.addresses}};
    const struct weft__control reverse = {.kind = WEFT__FIND_NAME,
                                          .naming = {&query.address, answer.name}};

    if (answer.result == 0)
        answer.result =
            weft__control_system(weft__current_io(), query.is_reverse ? &reverse : &forward);
    return answer;
}

static void drop_answer(void *result)
{
    free(((struct answer *)result)->addresses);
}

/* Gives the answer's result, or the error of running the job. The caller frees the addresses. */
WEFT_ASYNC(int, run_query, ((struct query *, query), (struct answer *, answer)),
           (WEFT_HANDLE(struct answer) job; int status;))
{
    WEFT_BEGIN;
    for (;;) {
        WEFT_RETURN_IF_ERROR(weft_spawn_blocking_to(weft__lookup_pool(weft_runtime_current()),
                                                    resolve(*self->query), &self->job,
                                                    .drop_result = drop_answer));
        WEFT_AWAIT(self->status, weft_join(&self->job, self->answer));
        if (self->status < 0) {
            weft_cancel(self->job);
            weft_detach(&self->job);
            WEFT_RETURN(self->status);
        }
        if (self->answer->result != -ECANCELED || self->query->ignores_cancellation)
            WEFT_RETURN(self->answer->result);
        WEFT__CHECKPOINT();
        self->query->ignores_cancellation = true;
    }
}

static int copy_out(const struct answer *answer, unsigned port, weft_address *addresses,
                    size_t capacity)
{
    int count = 0;

    for (; count < answer->result && (size_t)count < capacity; count++) {
        addresses[count] = answer->addresses[count];
        addresses[count].v4.sin_port = htons((uint16_t)port);
    }
    return count;
}

/* Makes the families take turns, and keeps the resolver's order within each. */
static void interleave(const struct answer *answer)
{
    weft_address *addresses = answer->addresses;

    for (int place = 1, other; place < answer->result; place++) {
        for (other = place; addresses[other].any.sa_family == addresses[place - 1].any.sa_family;) {
            if (++other == answer->result)
                return;
        }

        weft_address moved = addresses[other];
        memmove(&addresses[place + 1], &addresses[place], (size_t)(other - place) * sizeof moved);
        addresses[place] = moved;
    }
}

WEFT_ASYNC_DEFINE(int, weft__look_up,
                  ((const char *, host), (unsigned, port), (weft_address *, addresses),
                   (size_t, capacity), (bool, interleaves)),
                  (struct query query; struct answer answer;))
{
    WEFT_BEGIN;
    if (!self->host || !*self->host || self->port > UINT16_MAX || self->capacity == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__CHECKPOINT();
    if (weft_address_ip(self->addresses, self->host, self->port) == 0)
        WEFT_RETURN(1);
    if (strnlen(self->host, sizeof self->query.host) == sizeof self->query.host)
        WEFT_RETURN(-ENAMETOOLONG);
    self->query = (struct query){0};
    memcpy(self->query.host, self->host, strlen(self->host) + 1);
    WEFT_TRY(run_query(&self->query, &self->answer));
    if (self->interleaves)
        interleave(&self->answer);

    int count = copy_out(&self->answer, self->port, self->addresses, self->capacity);
    drop_answer(&self->answer);
    WEFT_RETURN(count);
}

WEFT_ASYNC_DEFINE(int, weft_lookup,
                  ((const char *, host), (unsigned, port), (weft_address *, addresses),
                   (size_t, capacity)),
                  (int count;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(self->count,
               weft__look_up(self->host, self->port, self->addresses, self->capacity, false));
    WEFT_RETURN(self->count);
}

WEFT_ASYNC_DEFINE(int, weft__reverse_lookup,
                  ((weft_address, address), (char *, name), (size_t, size)),
                  (struct query query; struct answer answer;))
{
    WEFT_BEGIN;
    if (!self->name || !weft__address_is_valid(&self->address))
        WEFT_RETURN(-EINVAL);
    if (!weft__address_is_ip(&self->address))
        WEFT_RETURN(-EAFNOSUPPORT);
    WEFT__CHECKPOINT();
    self->query = (struct query){.is_reverse = true, .address = self->address};
    WEFT_TRY(run_query(&self->query, &self->answer));

    size_t length = strlen(self->answer.name);
    if (length >= self->size)
        WEFT_RETURN(-ERANGE);
    memcpy(self->name, self->answer.name, length + 1);
    WEFT_RETURN((int)length);
}
