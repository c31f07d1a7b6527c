/* The monitor's thread: when it wakes, and the sampling that resizes the runtime. */
#include "executor/monitor.h"

#include "executor/membership.h"
#include "executor/rescue.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SAMPLE_PERIOD WEFT_MS(10)

struct weft__monitor {
    struct weft__registry *registry;
    int poller, doorbell, ticker, alarm;
    struct weft__lock pushing; /* keeps `alarm` and the registry's `alarm_time` in step */
    pthread_t thread;
    bool has_thread;
    struct weft__resizer resizer;
    int64_t next_sample;
};

static void set_timer(int timer, int64_t instant)
{
    struct itimerspec once = {.it_value = weft__timespec(instant == WEFT__NEVER ? 0 : instant)};

    timerfd_settime(timer, TFD_TIMER_ABSTIME, &once, NULL);
}

/* Edge-triggered, so nothing needs reading. Takes the result of the call that made `descriptor`. */
static int listen_to(const struct weft__monitor *monitor, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};

    if (descriptor < 0)
        return -errno;
    if (epoll_ctl(monitor->poller, EPOLL_CTL_ADD, descriptor, &event) == 0)
        return descriptor;

    int error = -errno;
    close(descriptor);
    return error;
}

static int create_timer(const struct weft__monitor *monitor)
{
    return listen_to(monitor, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
}

static int64_t oldest_batch(const struct weft__registry *registry, int64_t now)
{
    for (unsigned number = 0; number < registry->slot_count; number++) {
        int64_t began = weft__load(&registry->workers[number]->batch_began, RELAXED);

        if (began != 0 && began < now)
            now = began;
    }
    return now;
}

/* A push that is skipped is safe: once the alarm has gone off, the monitor keeps looking for as
 * long as any worker is awake. */
void weft__monitor_push_alarm(struct weft__registry *registry, int64_t now)
{
    struct weft__monitor *monitor = registry->monitor;
    int64_t threshold = registry->options.stall_threshold;

    if (weft__load(&registry->stuck, RELAXED) > 0 || !weft__try_lock(&monitor->pushing))
        return;

    int64_t alarm_time = weft__later(weft__later(oldest_batch(registry, now), threshold),
                                     weft__later(threshold, threshold / 2));
    if (alarm_time > weft__load(&registry->alarm_time, RELAXED)) {
        set_timer(monitor->alarm, alarm_time);
        weft__store(&registry->alarm_time, alarm_time, RELAXED);
    }
    weft__unlock(&monitor->pushing);
}

static void ring(const struct weft__monitor *monitor)
{
    while (eventfd_write(monitor->doorbell, 1) < 0 && errno == EINTR) {
    }
}

void weft__monitor_start_sampling(struct weft__registry *registry)
{
    if (!weft__exchange(&registry->is_sampling, true, RELAXED))
        ring(registry->monitor);
}

static struct weft__demand measure_demand(const struct weft__registry *registry)
{
    struct weft__demand demand = {0};

    for (unsigned number = 0; number < registry->options.max_workers; number++) {
        const struct weft__worker *worker = registry->workers[number];

        if (weft__service_status(&worker->service) != WEFT__SERVING)
            continue;
        demand.running++;
        demand.parked += weft__load(&worker->park, RELAXED) == WEFT__PARKED;
        demand.backlog += weft__worker_backlog(worker);
    }
    return demand;
}

/* Sampling stops when the runtime is idle and cannot shrink, and a backlog starts it again. */
static void sample(struct weft__monitor *monitor, int64_t now)
{
    struct weft__registry *registry = monitor->registry;
    struct weft__demand demand = measure_demand(registry);
    enum weft__resize change = weft__policy_resize(&monitor->resizer, demand);
    bool may_shrink = demand.running > registry->options.min_workers;
    bool has_free_worker_to_spare = demand.running > weft__load(&registry->stuck, RELAXED) + 1;

    monitor->next_sample = now + SAMPLE_PERIOD;
    if (change == WEFT__RESIZE_GROW)
        weft__workers_add(registry);
    else if (change == WEFT__RESIZE_SHRINK && has_free_worker_to_spare)
        may_shrink = weft__workers_shrink(registry);
    if (!may_shrink && demand.parked == demand.running)
        weft__store(&registry->is_sampling, false, RELAXED);
}

/* On a busy machine, a short slice lets this thread preempt a spinning one. Only a speed-up. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = WEFT_US(100);
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

static void *run(void *argument)
{
    struct weft__monitor *monitor = argument;
    struct weft__registry *registry = monitor->registry;
    struct epoll_event events[16];

    weft__thread_name(registry->options.thread_name, "watch", -1);
    ask_for_short_slices();
    while (!weft__load(&registry->stopping, RELAXED)) {
        int64_t now = weft__clock(), next = WEFT__NEVER;

        if (registry->options.rescue == WEFT_SWITCH_ON && weft__rescue(registry, now))
            next = weft__later(now, registry->options.stall_threshold / 2 < WEFT_MS(1)
                                        ? registry->options.stall_threshold / 2
                                        : WEFT_MS(1));
        if (weft__load(&registry->is_sampling, RELAXED)) {
            if (now >= monitor->next_sample)
                sample(monitor, now);
            if (monitor->next_sample < next)
                next = monitor->next_sample;
        }
        if (next != WEFT__NEVER)
            set_timer(monitor->ticker, next);
        epoll_wait(monitor->poller, events, sizeof events / sizeof *events, -1);
    }
    return NULL;
}

int weft__monitor_start(struct weft__registry *registry)
{
    const weft_runtime_options *options = &registry->options;
    struct weft__monitor *monitor = registry->monitor = malloc(sizeof *monitor);

    if (!monitor)
        return -ENOMEM;
    *monitor = (struct weft__monitor){
        .registry = registry,
        .doorbell = -1,
        .ticker = -1,
        .alarm = -1,
        .resizer = {.minimum = options->min_workers, .maximum = options->max_workers}};
    if ((monitor->poller = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return -errno;
    if ((monitor->doorbell = listen_to(monitor, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) < 0)
        return monitor->doorbell;
    if ((monitor->ticker = create_timer(monitor)) < 0)
        return monitor->ticker;
    if (options->rescue != WEFT_SWITCH_ON)
        registry->alarm_time = WEFT__NEVER;
    else if ((monitor->alarm = create_timer(monitor)) < 0)
        return monitor->alarm;

    int status = weft__thread_start(&monitor->thread, run, monitor);
    monitor->has_thread = status == 0;
    return status;
}

void weft__monitor_stop(struct weft__registry *registry)
{
    if (registry->monitor && registry->monitor->has_thread) {
        ring(registry->monitor);
        pthread_join(registry->monitor->thread, NULL);
    }
}

void weft__monitor_destroy(struct weft__registry *registry)
{
    struct weft__monitor *monitor = registry->monitor;

    if (!monitor)
        return;

    const int descriptors[] = {monitor->alarm, monitor->ticker, monitor->doorbell, monitor->poller};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    }
    free(monitor);
}
