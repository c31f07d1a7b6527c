/* The stand-in kernel's epoll sets and doorbells. As in Linux, a change queues an entry, and a
 * poll reports what is true of its file by then, which may be nothing. */
#include "stand_in/kernel/parts.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    MOST_ENTRIES = 5
};

struct entry {
    int descriptor; /* 0 if it is free */
    struct epoll_event interest;
    bool is_queued;
};

static struct {
    struct set {
        struct entry entries[MOST_ENTRIES];
        struct model_signal news;
    } sets[KERNEL_WORKERS];
    struct doorbell {
        struct model_signal ringers;
        bool has_rung, is_closed;
    } doorbells[KERNEL_WORKERS];
    int set_count, doorbell_count;
} kernel;

void kernel_reset_sets(void)
{
    memset(&kernel, 0, sizeof kernel);
}

static struct set *set_of(int descriptor)
{
    MODEL_ASSERT(descriptor >= FIRST_SET && descriptor < FIRST_SET + kernel.set_count);
    return &kernel.sets[descriptor - FIRST_SET];
}

static struct doorbell *doorbell_of(int descriptor)
{
    return descriptor >= FIRST_DOORBELL && descriptor < FIRST_RING
               ? &kernel.doorbells[descriptor - FIRST_DOORBELL]
               : NULL;
}

static struct entry *find(struct set *set, int descriptor)
{
    for (struct entry *entry = set->entries; entry < set->entries + MOST_ENTRIES; entry++) {
        if (entry->descriptor == descriptor)
            return entry;
    }
    return NULL;
}

static uint32_t events_of(const struct entry *entry)
{
    const struct doorbell *doorbell = doorbell_of(entry->descriptor);
    uint32_t events = doorbell                          ? (doorbell->has_rung ? EPOLLIN : 0)
                      : entry->descriptor >= FIRST_RING ? kernel_ring_events(entry->descriptor)
                                                        : kernel_file_events(entry->descriptor);

    return events & entry->interest.events;
}

static void queue(struct set *set, struct entry *entry)
{
    entry->is_queued = true;
    model_post(&set->news);
}

void kernel_announce(int descriptor, uint32_t events)
{
    for (struct set *set = kernel.sets; set < kernel.sets + kernel.set_count; set++) {
        struct entry *entry = find(set, descriptor);

        if (entry && entry->interest.events & events)
            queue(set, entry);
    }
}

void kernel_forget(int descriptor)
{
    struct doorbell *doorbell = doorbell_of(descriptor);

    if (doorbell) {
        weft__note_write(&doorbell->is_closed);
        doorbell->is_closed = true;
    }
    for (struct set *set = kernel.sets; set < kernel.sets + kernel.set_count; set++) {
        struct entry *entry = find(set, descriptor);

        if (entry)
            *entry = (struct entry){0};
    }
}

int __wrap_epoll_create1(void)
{
    MODEL_ASSERT(kernel.set_count < KERNEL_WORKERS);
    return FIRST_SET + kernel.set_count++;
}

int __wrap_eventfd(void)
{
    kernel.doorbells[kernel.doorbell_count].ringers.orders_memory = true;
    return FIRST_DOORBELL + kernel.doorbell_count++;
}

int __wrap_eventfd_write(int descriptor)
{
    struct doorbell *doorbell = doorbell_of(descriptor);

    model_step("rings a doorbell");
    MODEL_ASSERT(doorbell && !doorbell->is_closed);
    weft__note_read(&doorbell->is_closed);
    doorbell->has_rung = true;
    model_post(&doorbell->ringers);
    kernel_announce(descriptor, EPOLLIN);
    return 0;
}

int __wrap_epoll_ctl(int set_descriptor, int action, int descriptor, struct epoll_event *interest)
{
    model_step("epoll_ctl");
    if (descriptor < FIRST_SET)
        kernel_use(descriptor);

    struct set *set = set_of(set_descriptor);
    struct entry *entry = find(set, descriptor);

    /* No model forks, so the driver always knows whether the entry is there. */
    MODEL_ASSERT((action == EPOLL_CTL_ADD) == !entry);
    if (action == EPOLL_CTL_DEL) {
        *entry = (struct entry){0};
        return 0;
    }
    entry = entry ? entry : find(set, 0);
    MODEL_ASSERT(entry);
    entry->descriptor = descriptor;
    entry->interest = *interest;
    if (events_of(entry))
        queue(set, entry);
    return 0;
}

static int take_events(struct set *set, struct epoll_event *list)
{
    int count = 0;

    for (struct entry *entry = set->entries; entry < set->entries + MOST_ENTRIES; entry++) {
        uint32_t events = entry->is_queued ? events_of(entry) : 0;

        entry->is_queued = events && !(entry->interest.events & EPOLLET);
        if (!events)
            continue;
        if (doorbell_of(entry->descriptor))
            kernel_acquire(&doorbell_of(entry->descriptor)->ringers);
        list[count++] = (struct epoll_event){.events = events, .data = entry->interest.data};
    }
    return count;
}

int __wrap_epoll_wait(int set_descriptor, struct epoll_event *list, int most, int timeout)
{
    struct set *set = set_of(set_descriptor);
    int count;

    model_step(timeout ? "epoll_wait" : "epoll_wait without waiting");
    MODEL_ASSERT(most >= MOST_ENTRIES && timeout <= 0);
    while ((count = take_events(set, list)) == 0 && timeout < 0) {
        set->news.is_posted = false;
        model_await(&set->news, false);
    }
    return count;
}
