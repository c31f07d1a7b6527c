/* The real drivers: an owner that comes back and waits, while the monitor still stands in for it.
 */
#include "io/epoll/driver.h"
#include "checker/model.h"
#include "io/uring/ring.h"
#include "io/uring/setup.h"
#include "stand_in/kernel.h"

#include <criterion/criterion.h>

static struct weft__registry registry = {.options.ring_entries = 4};
static struct weft__backend backend = {.registry = &registry};
static struct weft__driver *driver;
static struct weft__handle socket_record = {.traits = WEFT__POLLABLE};
static struct weft__operation request;
static int owner;
static uint32_t has_work, endings;

static struct weft__uring *ring(void)
{
    return WEFT__CONTAINER(driver, struct weft__uring, base.driver);
}

/* As a wake-up does. */
static void give_work(void *unused)
{
    (void)unused;
    weft__store(&has_work, 1, RELEASE);
    if (model_self() != owner)
        driver->methods->interrupt(driver);
}

static void prepare(struct weft__operation *operation, struct io_uring_sqe *sqe)
{
    io_uring_prep_recv(sqe, operation->descriptor, NULL, 0, 0);
}

static enum weft__repetition end(struct weft__operation *operation, int result, bool is_last)
{
    MODEL_ASSERT(operation == &request && is_last && (result == 1 || result == -ECANCELED));
    endings++;
    give_work(NULL);
    return WEFT__STOP_REPEATING;
}

static void open_driver(int (*create)(struct weft__backend *, struct weft__driver **))
{
    kernel_reset();
    has_work = endings = 0;
    owner = model_self();
    model_set_exploring(false);
    MODEL_ASSERT(create(&backend, &driver) == 0);
    model_ignore(&driver->system_calls, sizeof driver->system_calls);
    model_ignore(&backend, sizeof backend);
    driver->methods->poll(driver);
    model_set_exploring(true);
}

/* The monitor enters the kernel only if something is queued. */
static void open_ring_with_a_request(void)
{
    static const struct weft__operation_kind kind = {.prepare = prepare, .repeat = end};

    open_driver(weft__uring_create);
    request = (struct weft__operation){.kind = &kind, .handle = &socket_record};
    weft__uring_submit(ring(), &request);
}

static void rescue(void *unused)
{
    (void)unused;
    driver->methods->rescue(driver);
}

static void wait_beside_the_monitor_and(void (*other)(void *))
{
    model_spawn(rescue, NULL);
    model_spawn(other, NULL);
    while (!weft__load(&has_work, ACQUIRE)) {
        driver->methods->wait(driver, WEFT__NEVER);
        driver->methods->poll(driver);
    }
    model_join_all();
    driver->methods->destroy(driver);
}

static void epoll_hears_the_doorbell(void)
{
    open_driver(weft__epoll_create);
    wait_beside_the_monitor_and(give_work);
}

static void ring_hears_the_doorbell(void)
{
    open_ring_with_a_request();
    wait_beside_the_monitor_and(give_work);
}

static void make_ready(void *unused)
{
    (void)unused;
    kernel_make_ready();
}

static void request_completes_once(void)
{
    open_ring_with_a_request();
    wait_beside_the_monitor_and(make_ready);
    MODEL_ASSERT(endings == 1);
}

static void cancel(void *unused)
{
    (void)unused;
    weft__uring_cancel(ring(), &request);
}

static void cancellation_from_another_thread_arrives(void)
{
    open_ring_with_a_request();
    wait_beside_the_monitor_and(cancel);
    MODEL_ASSERT(endings == 1);
}

static const struct model models[] = {
    MODEL(epoll_hears_the_doorbell, .weak_steps = 1),
    MODEL(ring_hears_the_doorbell, .weak_steps = 1),
    MODEL(request_completes_once, .weak_steps = 1),
    MODEL(cancellation_from_another_thread_arrives, .weak_steps = 1),
    {0},
};

#define ONLY_FOR_THE_KERNEL "it guards entries, whose plain reads and writes are not noted"

static const struct model_survivor survivors[] = {
    {"weft__uring_flush: store queue->ktail RELEASE to RELAXED", ONLY_FOR_THE_KERNEL},
    {"weft__uring_reap: store queue->khead RELEASE to RELAXED", ONLY_FOR_THE_KERNEL},
    {0},
};

Test(driver, the_monitor_takes_no_wake_up_from_the_owner)
{
    cr_assert(model_verify(&(struct model_mutation){"io/", models, survivors}));
}
