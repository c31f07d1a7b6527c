/* The linker routes the drivers' system calls through here. */
#include "stand_in/kernel.h"

#include "base/lock.h"
#include "checker/model.h"

#include <liburing.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

enum {
    SUBMISSIONS = 4,
    COMPLETIONS = 8,
    ANY_DESCRIPTOR = 1000
};

static struct {
    struct weft__lock lock;
    struct model_signal news;
    bool has_edge; /* the doorbell has rung, and nobody has been told */

    uint64_t listener, request; /* their names, or 0 */
    bool is_ready, has_missed;
    struct {
        unsigned head, tail, flags;
    } sq, cq;
    struct io_uring_sqe sqes[SUBMISSIONS];
    struct io_uring_cqe cqes[COMPLETIONS];
} kernel;

void kernel_reset(void)
{
    memset(&kernel, 0, sizeof kernel);
}

static void post(uint64_t name, int result, unsigned flags)
{
    unsigned tail = weft__load(&kernel.cq.tail, RELAXED);

    MODEL_ASSERT(tail < COMPLETIONS);
    kernel.cqes[tail] = (struct io_uring_cqe){.user_data = name, .res = result, .flags = flags};
    weft__store(&kernel.cq.tail, tail + 1, RELEASE);
}

static void end_request(int result)
{
    post(kernel.request, result, 0);
    kernel.request = 0;
}

static void post_what_is_due(void)
{
    if (kernel.listener && kernel.has_edge) {
        kernel.has_edge = false;
        post(kernel.listener, 1, IORING_CQE_F_MORE);
    }
    if (kernel.request && kernel.is_ready)
        end_request(1);
    model_post(&kernel.news);
}

static void note_event(bool *event)
{
    weft__lock(&kernel.lock);
    *event = true;
    post_what_is_due();
    weft__unlock(&kernel.lock);
}

void kernel_make_ready(void)
{
    note_event(&kernel.is_ready);
}

static void perform(const struct io_uring_sqe *sqe)
{
    if (sqe->opcode == IORING_OP_POLL_ADD) {
        kernel.listener = sqe->user_data;
    } else if (sqe->opcode != IORING_OP_ASYNC_CANCEL) {
        kernel.request = sqe->user_data;
    } else {
        bool finds = kernel.request == sqe->addr && (kernel.has_missed || model_choose(2));

        kernel.has_missed |= !finds;
        post(sqe->user_data, finds ? 0 : -ENOENT, 0);
        if (finds)
            end_request(-ECANCELED);
    }
    post_what_is_due();
}

static unsigned submit(unsigned most)
{
    unsigned count = 0;

    for (; count < most; count++) {
        unsigned head = weft__load(&kernel.sq.head, RELAXED);

        if (head == weft__load(&kernel.sq.tail, ACQUIRE))
            break;
        perform(&kernel.sqes[head % SUBMISSIONS]);
        weft__store(&kernel.sq.head, head + 1, RELEASE);
    }
    return count;
}

/* With the lock held. */
static void await_news(void)
{
    kernel.news.is_posted = false;
    weft__unlock(&kernel.lock);
    model_await(&kernel.news, false);
    weft__lock(&kernel.lock);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
long __wrap_syscall(long number, int ring, unsigned to_submit, unsigned to_wait);
int __wrap_io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                                      struct io_uring_params *parameters);
int __wrap_epoll_wait(int set, struct epoll_event *events, int most, int timeout);
int __wrap_eventfd_write(int doorbell, uint64_t value);

long __wrap_syscall(long number, int ring, unsigned to_submit, unsigned to_wait)
{
    MODEL_ASSERT(number == SYS_io_uring_enter && ring == ANY_DESCRIPTOR);
    weft__lock(&kernel.lock);

    unsigned submitted = submit(to_submit);
    while (submitted == to_submit && to_wait > 0 &&
           weft__load(&kernel.cq.tail, RELAXED) == weft__fetch_add(&kernel.cq.head, 0, ACQUIRE))
        await_news();
    weft__unlock(&kernel.lock);
    return submitted;
}

int __wrap_io_uring_queue_init_params(unsigned entries, struct io_uring *ring,
                                      struct io_uring_params *parameters)
{
    (void)entries;
    parameters->features = ~0U;
    *ring = (struct io_uring){.ring_fd = ANY_DESCRIPTOR};
    ring->sq = (struct io_uring_sq){.khead = &kernel.sq.head,
                                    .ktail = &kernel.sq.tail,
                                    .kflags = &kernel.sq.flags,
                                    .sqes = kernel.sqes,
                                    .ring_mask = SUBMISSIONS - 1,
                                    .ring_entries = SUBMISSIONS};
    ring->cq = (struct io_uring_cq){.khead = &kernel.cq.head,
                                    .ktail = &kernel.cq.tail,
                                    .cqes = kernel.cqes,
                                    .ring_mask = COMPLETIONS - 1,
                                    .ring_entries = COMPLETIONS};
    return 0;
}

int __wrap_epoll_wait(int set, struct epoll_event *events, int most, int timeout)
{
    (void)set, (void)most;
    weft__lock(&kernel.lock);
    while (!kernel.has_edge && timeout < 0)
        await_news();

    bool has_edge = kernel.has_edge;
    kernel.has_edge = false;
    weft__unlock(&kernel.lock);
    events[0] = (struct epoll_event){.events = EPOLLIN};
    return has_edge;
}

int __wrap_eventfd_write(int doorbell, uint64_t value)
{
    (void)doorbell, (void)value;
    note_event(&kernel.has_edge);
    return 0;
}

/* These only make, set up or close something. */
#define DOES_NOTHING(name)     \
    int __wrap_##name(void);   \
    int __wrap_##name(void)    \
    {                          \
        return ANY_DESCRIPTOR; \
    }                          \
    struct io_uring
DOES_NOTHING(close);
DOES_NOTHING(epoll_create1);
DOES_NOTHING(epoll_ctl);
DOES_NOTHING(eventfd);
DOES_NOTHING(io_uring_queue_exit);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
