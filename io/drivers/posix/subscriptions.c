/* The list of subscriptions, and the handler that serves it. */
#include "io/drivers/posix/subscriptions.h"

#include "base/linux/descriptor.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct subscription {
    WEFT__ATOMIC(struct subscription *) next;
    sigset_t signals;         /* constant */
    int set, tokens, blocked; /* constant: the epoll set, the eventfd and the signalfd */
    struct {
        WEFT__ATOMIC(uint32_t) count;
        WEFT__ATOMIC(uint32_t) turn; /* a task takes the signal with the lowest turn first */
    } waiting[NSIG];
};

/* The handler reads the list without the lock, and counts itself in `readers` meanwhile. All those
 * accesses are sequentially consistent, and pair with one another: either a handler misses a
 * subscription that is being removed, or the remover sees that handler and waits for it. */
static struct weft__lock lock;
static WEFT__ATOMIC(struct subscription *) first;
static WEFT__ATOMIC(unsigned) readers;
static WEFT__ATOMIC(uint32_t) turns;
static WEFT__ATOMIC(pid_t) subscriber; /* the process that the list belongs to */

static struct {
    unsigned subscribers;
    struct sigaction before;
} dispositions[NSIG]; /* under the lock */

#define EACH_SUBSCRIPTION(each)                                         \
    for (struct subscription *each = weft__load(&first, SEQ_CST); each; \
         each = weft__load(&each->next, SEQ_CST))

static void send_to_back(struct subscription *subscription, int number)
{
    weft__store(&subscription->waiting[number].turn, weft__fetch_add(&turns, 1, RELAXED), RELAXED);
}

static void broadcast(int number)
{
    weft__fetch_add(&readers, 1, SEQ_CST);
    EACH_SUBSCRIPTION(each)
    {
        if (sigismember(&each->signals, number) != 1)
            continue;
        /* The eventfd orders these before the read that takes the token. */
        if (weft__fetch_add(&each->waiting[number].count, 1, RELAXED) == 0)
            send_to_back(each, number);
        while (eventfd_write(each->tokens, 1) < 0 && errno == EINTR) {
        }
    }
    weft__fetch_sub(&readers, 1, SEQ_CST);
}

/* A new child may get a signal before its fork handlers have run, and vfork runs none. The signal
 * then has the effect that it had before the first subscription. */
static void handle_signal(int number)
{
    int saved_errno = errno;

    if (getpid() == weft__load(&subscriber, SEQ_CST)) {
        broadcast(number);
    } else {
        sigaction(number, &dispositions[number].before, NULL);
        kill(getpid(), number);
    }
    errno = saved_errno;
}

static void add_subscription(struct subscription *subscription)
{
    const struct sigaction action = {.sa_handler = handle_signal,
                                     .sa_flags = SA_RESTART | SA_ONSTACK};

    weft__lock(&lock);
    weft__store(&subscriber, getpid(), SEQ_CST);
    weft__store(&subscription->next, weft__load(&first, RELAXED), RELAXED);
    weft__store(&first, subscription, SEQ_CST);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&subscription->signals, number) == 1 &&
            dispositions[number].subscribers++ == 0)
            sigaction(number, &action, &dispositions[number].before);
    }
    weft__unlock(&lock);
}

static void release_dispositions(const struct subscription *subscription)
{
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&subscription->signals, number) == 1 &&
            --dispositions[number].subscribers == 0)
            sigaction(number, &dispositions[number].before, NULL);
    }
}

/* With the lock held. Gives the link that points to the descriptor's subscription. The link holds
 * NULL if the descriptor was inherited through a fork. */
static struct subscription **find(int descriptor)
{
    struct subscription **link = &first, *each;

    while ((each = weft__load(link, RELAXED)) && each->set != descriptor)
        link = &each->next;
    return link;
}

/* The epoll set is the caller's to close. */
static void destroy(struct subscription *subscription)
{
    if (subscription->tokens >= 0)
        close(subscription->tokens);
    if (subscription->blocked >= 0)
        close(subscription->blocked);
    free(subscription);
}

/* Takes the result of the system call that has just made a descriptor. */
static int add_source(int set, int *source, int descriptor)
{
    if ((*source = weft__new_descriptor(descriptor)) < 0)
        return *source;
    return weft__system_status(
        epoll_ctl(set, EPOLL_CTL_ADD, *source, &(struct epoll_event){.events = EPOLLIN}));
}

static int open_sources(struct subscription *fresh)
{
    return add_source(fresh->set, &fresh->tokens,
                      eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE))
               ?: add_source(fresh->set, &fresh->blocked,
                             signalfd(-1, &fresh->signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

int weft__subscribe(const sigset_t *signals)
{
    struct subscription *subscription = calloc(1, sizeof *subscription);

    if (!subscription)
        return -ENOMEM;
    subscription->signals = *signals;
    subscription->tokens = subscription->blocked = -1;

    int status = subscription->set = weft__new_descriptor(epoll_create1(EPOLL_CLOEXEC));
    if (status >= 0 && (status = open_sources(subscription)) < 0)
        close(subscription->set);
    if (status < 0) {
        destroy(subscription);
        return status;
    }
    add_subscription(subscription);
    return subscription->set;
}

void weft__unsubscribe(int descriptor)
{
    weft__lock(&lock);

    struct subscription **link = find(descriptor), *subscription = weft__load(link, RELAXED);
    if (subscription) {
        release_dispositions(subscription);
        weft__store(link, weft__load(&subscription->next, RELAXED), SEQ_CST);
    }
    weft__unlock(&lock);
    if (!subscription)
        return;
    while (weft__load(&readers, SEQ_CST) > 0)
        weft__thread_yield();
    destroy(subscription);
}

/* With the lock held, after the caller has taken a token. Gives 0 if no signal is pending, which
 * means that a forked child added the token. */
static int take_earliest(struct subscription *subscription)
{
    int earliest = 0;

    for (int number = 1; number < NSIG; number++) {
        if (weft__load(&subscription->waiting[number].count, RELAXED) > 0 &&
            (!earliest ||
             (int32_t)(weft__load(&subscription->waiting[number].turn, RELAXED) -
                       weft__load(&subscription->waiting[earliest].turn, RELAXED)) < 0))
            earliest = number;
    }
    /* If more of this signal are pending, it goes to the back of the line, so that a flood of one
     * signal cannot keep another waiting. */
    if (earliest && weft__fetch_sub(&subscription->waiting[earliest].count, 1, RELAXED) > 1)
        send_to_back(subscription, earliest);
    return earliest;
}

ssize_t weft__take_subscribed_signal(int descriptor)
{
    struct signalfd_siginfo signal;
    eventfd_t token;

    weft__lock(&lock);
    /* The caller's request keeps the handle alive, so no thread can free the subscription. */
    struct subscription *subscription = weft__load(find(descriptor), RELAXED);
    weft__unlock(&lock);
    if (!subscription)
        return -EBADF;
    if (read(subscription->blocked, &signal, sizeof signal) > 0)
        broadcast((int)signal.ssi_signo);
    else if (errno != EAGAIN)
        return -errno;
    if (read(subscription->tokens, &token, sizeof token) < 0)
        return -errno;
    weft__lock(&lock);

    int number = take_earliest(subscription);
    weft__unlock(&lock);
    return number ?: WEFT__ATTEMPT_AGAIN;
}

/* One of the parent's threads may have been changing the list during the fork, so the child trusts
 * only the counts. */
void weft__forget_subscriptions(void)
{
    for (int number = 1; number < NSIG; number++) {
        if (dispositions[number].subscribers > 0)
            sigaction(number, &dispositions[number].before, NULL);
        dispositions[number].subscribers = 0;
    }
    weft__store(&first, NULL, RELAXED);
    weft__store(&readers, 0, RELAXED);
    weft__store(&lock.state, WEFT__UNLOCKED, RELAXED);
}
