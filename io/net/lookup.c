/* Name look-up, as a blocking job that owns its data so that it can be abandoned. */
#include "io/net/address.h"
#include "task/await.h"

#include <netdb.h>
#include <string.h>
#include <weft/blocking.h>
#include <weft/cancel.h>
#include <weft/lookup.h>
#include <weft/worker.h>

enum {
    HOST_SIZE = 256,
    MOST_TRIED = 16
};

#define PATIENCE_PER_ADDRESS WEFT_SECONDS(5)

struct question {
    char host[HOST_SIZE];
    bool is_repeated; /* it is answered even if its job is cancelled */
};

struct answer {
    int status;
    struct addrinfo *list;
};

static int error_of(int resolver_error)
{
    switch (resolver_error) {
    case 0:
        return 0;
    case EAI_NONAME:
    case EAI_NODATA:
    case EAI_ADDRFAMILY:
        return -ENOENT;
    case EAI_AGAIN:
        return -EAGAIN;
    case EAI_MEMORY:
        return -ENOMEM;
    case EAI_SYSTEM:
        return errno ? -errno : -EIO;
    default:
        return -EIO;
    }
}

WEFT_BLOCKING(struct answer, resolve, ((struct question, question)))
{
    struct answer answer = {.status = question.is_repeated ? 0 : weft_cancelled()};

    if (answer.status == 0)
        answer.status = error_of(getaddrinfo(
            question.host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &answer.list));
    return answer;
}

static void drop_answer(void *result)
{
    struct answer *answer = result;

    if (answer->status == 0)
        freeaddrinfo(answer->list);
}

static int ask(const char *host, bool is_repeated, WEFT_HANDLE(struct answer) *job)
{
    struct question question = {.is_repeated = is_repeated};
    size_t length = strnlen(host, HOST_SIZE);

    if (length == HOST_SIZE)
        return -ENAMETOOLONG;
    memcpy(question.host, host, length);
    return weft_spawn_blocking(weft_runtime_current(), resolve(question), job,
                               .drop_result = drop_answer);
}

static int copy_out(const struct addrinfo *entry, unsigned port, weft_address *addresses,
                    size_t capacity)
{
    int count = 0;

    for (; entry && (size_t)count < capacity; entry = entry->ai_next) {
        if (entry->ai_family != AF_INET && entry->ai_family != AF_INET6)
            continue;

        weft_address *address = memset(&addresses[count++], 0, sizeof *address);
        address->length = entry->ai_addrlen;
        memcpy(&address->un, entry->ai_addr, entry->ai_addrlen);
        address->v4.sin_port = htons((uint16_t)port);
    }
    return count ?: -ENOENT;
}

WEFT_ASYNC_DEFINE(int, weft_lookup,
                  ((const char *, host), (unsigned, port), (weft_address *, addresses),
                   (size_t, capacity)),
                  (WEFT_HANDLE(struct answer) job; struct answer answer; int status;
                   bool is_repeated;))
{
    WEFT_BEGIN;
    if (!self->host || !*self->host || self->port > UINT16_MAX || self->capacity == 0)
        WEFT_RETURN(-EINVAL);
    WEFT__CHECKPOINT();
    if (weft_address_ip(self->addresses, self->host, self->port) == 0)
        WEFT_RETURN(1);
    for (self->is_repeated = false;; self->is_repeated = true) {
        if ((self->status = ask(self->host, self->is_repeated, &self->job)) < 0)
            WEFT_RETURN(self->status);
        WEFT_AWAIT(self->status, weft_join(&self->job, &self->answer));
        if (self->status < 0) {
            weft_cancel(self->job);
            weft_detach(&self->job);
            WEFT_RETURN(self->status);
        }
        if (self->answer.status != -ECANCELED || self->is_repeated)
            break;
        /* A shutdown cancelled the job, but the caller may be shielded. */
        WEFT__CHECKPOINT();
    }
    self->status = self->answer.status
                       ?: copy_out(self->answer.list, self->port, self->addresses, self->capacity);
    drop_answer(&self->answer);
    WEFT_RETURN(self->status);
}

/* Such an error says only that this machine lacks, say, IPv6. */
static bool is_about_family(int error)
{
    return error == -EAFNOSUPPORT || error == -ENETUNREACH || error == -EADDRNOTAVAIL;
}

WEFT_ASYNC_DEFINE(int, weft__connect_host,
                  ((weft_socket *, socket), (const char *, host), (unsigned, port),
                   (weft_socket_options, options)),
                  (weft_address addresses[MOST_TRIED]; int count, tried, status, error;))
{
    WEFT_BEGIN;
    *self->socket = (weft_socket){{0}};
    WEFT_TRY(self->count, weft_lookup(self->host, self->port, self->addresses, MOST_TRIED));
    self->error = -EAFNOSUPPORT;
    for (self->tried = 0; self->tried < self->count; self->tried++) {
        WEFT_AWAIT(
            self->status,
            weft_timeout(self->tried + 1 < self->count ? PATIENCE_PER_ADDRESS : WEFT_FOREVER,
                         weft__connect(self->socket, self->addresses[self->tried], self->options)));
        if (self->status == 0)
            WEFT_RETURN(0);
        if (is_about_family(self->error))
            self->error = self->status;
        WEFT__CHECKPOINT();
    }
    WEFT_RETURN(self->error);
}
