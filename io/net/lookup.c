/* Name look-up, as a blocking job that owns its data so that it can be abandoned, and connecting
 * by name. */
#include "blocking/pool.h"
#include "io/core/address.h"
#include "io/core/control.h"
#include "task/await.h"

#include <stdlib.h>
#include <string.h>
#include <weft/blocking.h>
#include <weft/cancel.h>
#include <weft/event.h>
#include <weft/lookup.h>
#include <weft/select.h>
#include <weft/time.h>
#include <weft/worker.h>

enum {
    HOST_SIZE = 256,
    MOST_TRIED = 16
};

#define ATTEMPT_DELAY WEFT_MS(250) /* as RFC 8305 recommends */
#define PATIENCE_PER_ADDRESS WEFT_SECONDS(5)

struct question {
    char host[HOST_SIZE];
    bool is_repeated; /* it is answered even if its job is cancelled */
};

struct answer {
    int count; /* or a negative errno */
    weft_address *addresses;
};

WEFT_BLOCKING(struct answer, resolve, ((struct question, question)))
{
    struct answer answer = {.count = question.is_repeated ? 0 : weft_cancelled()};

    if (answer.count == 0)
        answer.count = weft__control_system(
            weft__current_io(),
            &(struct weft__control){.kind = WEFT__RESOLVE,
                                    .lookup = {question.host, &answer.addresses}});
    return answer;
}

static void drop_answer(void *result)
{
    free(((struct answer *)result)->addresses);
}

static int ask(const char *host, bool is_repeated, WEFT_HANDLE(struct answer) *job)
{
    struct question question = {.is_repeated = is_repeated};
    size_t length = strnlen(host, HOST_SIZE);

    if (length == HOST_SIZE)
        return -ENAMETOOLONG;
    memcpy(question.host, host, length);
    return weft_spawn_blocking_to(weft__lookup_pool(weft_runtime_current()), resolve(question), job,
                                  .drop_result = drop_answer);
}

static int copy_out(const struct answer *answer, unsigned port, weft_address *addresses,
                    size_t capacity)
{
    int count = 0;

    for (; count < answer->count && (size_t)count < capacity; count++) {
        addresses[count] = answer->addresses[count];
        addresses[count].v4.sin_port = htons((uint16_t)port);
    }
    return count;
}

/* Gives how many addresses `host` has, at least one. They are the caller's to free. */
WEFT_ASYNC(int, resolve_name, ((const char *, host), (struct answer *, answer)),
           (WEFT_HANDLE(struct answer) job; int status; bool is_repeated;))
{
    WEFT_BEGIN;
    for (self->is_repeated = false;; self->is_repeated = true) {
        if ((self->status = ask(self->host, self->is_repeated, &self->job)) < 0)
            WEFT_RETURN(self->status);
        WEFT_AWAIT(self->status, weft_join(&self->job, self->answer));
        if (self->status < 0) {
            weft_cancel(self->job);
            weft_detach(&self->job);
            WEFT_RETURN(self->status);
        }
        if (self->answer->count != -ECANCELED || self->is_repeated)
            WEFT_RETURN(self->answer->count);
        /* A shutdown cancelled the job, but the caller may be shielded. */
        WEFT__CHECKPOINT();
    }
}

/* Makes the families take turns, and keeps the resolver's order within each. */
static void interleave(const struct answer *answer)
{
    weft_address *addresses = answer->addresses;

    for (int place = 1, other; place < answer->count; place++) {
        for (other = place; addresses[other].any.sa_family == addresses[place - 1].any.sa_family;) {
            if (++other == answer->count)
                return;
        }

        weft_address moved = addresses[other];
        memmove(&addresses[place + 1], &addresses[place], (size_t)(other - place) * sizeof moved);
        addresses[place] = moved;
    }
}

WEFT_ASYNC(int, look_up,
           ((const char *, host), (unsigned, port), (weft_address *, addresses), (size_t, capacity),
            (bool, interleaves)),
           (struct answer answer;))
{
    WEFT_BEGIN;
    if (!self->host || !*self->host || self->port > UINT16_MAX || self->capacity == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__CHECKPOINT();
    if (weft_address_ip(self->addresses, self->host, self->port) == 0)
        WEFT_RETURN(1);
    WEFT_TRY(resolve_name(self->host, &self->answer));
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
               look_up(self->host, self->port, self->addresses, self->capacity, false));
    WEFT_RETURN(self->count);
}

/* Connecting by name is a race among the addresses, as RFC 8305 describes. All of its attempts are
 * branches of the caller's task, so they share this without a lock. */
struct race {
    const weft_socket_options *options;
    weft_address addresses[MOST_TRIED];
    int errors[MOST_TRIED];
    int count, failures;
    weft_notify failed;
    weft_socket *winner; /* the caller's, and empty until an attempt succeeds */
};

/* It ends only when the race is decided, since its end stops the other attempts. */
WEFT_ASYNC(int, attempt, ((struct race *, race), (int, index)), (weft_socket socket; int status;))
{
    struct race *race = self->race;
    const weft_address *address = &race->addresses[self->index];

    WEFT_BEGIN;
    if (self->index + 1 == race->count)
        WEFT_AWAIT(self->status, weft__connect(&self->socket, *address, *race->options));
    else
        WEFT_AWAIT(self->status,
                   weft_timeout(PATIENCE_PER_ADDRESS,
                                weft__connect(&self->socket, *address, *race->options)));
    if (self->status == 0) {
        /* Several may have connected before the task ran again. */
        if (race->winner->io.id)
            weft_close(self->socket);
        else
            *race->winner = self->socket;
        WEFT_RETURN(0);
    }
    WEFT__CHECKPOINT();
    race->errors[self->index] = self->status;
    if (++race->failures < race->count) {
        weft_notify_one(&race->failed);
        WEFT_TRY(weft_sleep_until(WEFT_FOREVER));
    }
    WEFT_RETURN(0);
}

WEFT_ASYNC_DECLARE(int, weft__race_from, ((struct race *, race), (int, index)));

WEFT_ASYNC(int, race_after_delay, ((struct race *, race), (int, index)), (int status;))
{
    struct race *race = self->race;

    WEFT_BEGIN;
    /* Only one socket at a time can have the port that the program chose. */
    WEFT_AWAIT(
        self->status,
        weft_timeout(weft_address_port(&race->options->source) > 0 ? WEFT_FOREVER : ATTEMPT_DELAY,
                     weft_notified(&race->failed)));
    if (self->status == -ENOMEM)
        WEFT_RETURN(-ENOMEM);
    WEFT_TRY(weft__race_from(race, self->index));
    WEFT_RETURN(0);
}

/* Races the addresses from `index` on. Gives 0 once the race is decided. */
WEFT_ASYNC_DEFINE(int, weft__race_from, ((struct race *, race), (int, index)), (int own, later;))
{
    WEFT_BEGIN;
    WEFT__CHECKPOINT();
    if (self->index + 1 == self->race->count) {
        WEFT_AWAIT(self->own, attempt(self->race, self->index));
        WEFT_RETURN(self->own);
    }
    self->own = self->later = 0;
    WEFT_TRY(weft_select_biased(
        WEFT_BRANCH(&self->own, attempt(self->race, self->index)),
        WEFT_BRANCH(&self->later, race_after_delay(self->race, self->index + 1))));
    /* The branch that did not end the select gives -ECANCELED. */
    WEFT_RETURN(self->own == -ECANCELED ? self->later : self->own);
}

/* Such an error says only that this machine lacks, say, IPv6. */
static bool is_about_family(int error)
{
    return error == -EAFNOSUPPORT || error == -ENETUNREACH || error == -EADDRNOTAVAIL;
}

static int most_telling_error(const struct race *race)
{
    int index = 0;

    while (index + 1 < race->count && is_about_family(race->errors[index]))
        index++;
    return race->errors[index];
}

WEFT_ASYNC_DEFINE(int, weft__connect_host,
                  ((weft_socket *, socket), (const char *, host), (unsigned, port),
                   (weft_socket_options, options)),
                  (struct race race; int status;))
{
    struct race *race = &self->race;

    WEFT_BEGIN;
    *self->socket = (weft_socket){{0}};
    *race = (struct race){.options = &self->options, .winner = self->socket};
    WEFT_TRY(race->count, look_up(self->host, self->port, race->addresses, MOST_TRIED, true));
    WEFT_AWAIT(self->status, weft__race_from(race, 0));
    if (race->winner->io.id)
        WEFT_RETURN(0);
    WEFT_RETURN(race->failures == race->count ? most_telling_error(race) : self->status);
}
