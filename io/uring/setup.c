/* Probing and creating rings. */
#include "io/uring/setup.h"

#include "io/uring/driver.h"
#include "io/uring/ring.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Completions are never dropped, waits have time-outs, and polls can repeat: Linux 5.13. */
    ESSENTIALS =
        IORING_FEAT_NODROP | IORING_FEAT_FAST_POLL | IORING_FEAT_EXT_ARG | IORING_FEAT_RSRC_TAGS,
    COMPLETIONS_PER_ENTRY = 16,
    PROBED_OPCODES = 64,
};

/* DEFER_TASKRUN would be a little faster, but hides a stuck worker's completions from rescue. */
static int open_ring(struct io_uring *ring, unsigned entries, bool is_cooperative)
{
    struct io_uring_params parameters = {.flags = IORING_SETUP_CQSIZE | IORING_SETUP_CLAMP,
                                         .cq_entries = entries * COMPLETIONS_PER_ENTRY};

    if (is_cooperative)
        parameters.flags |=
            IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL;
    return io_uring_queue_init_params(entries, ring, &parameters);
}

static int read_opcodes(struct io_uring *ring, uint64_t *opcodes)
{
    union {
        struct io_uring_probe probe;
        char
            room[sizeof(struct io_uring_probe) + PROBED_OPCODES * sizeof(struct io_uring_probe_op)];
    } reply = {.room = {0}};
    int status = io_uring_register_probe(ring, &reply.probe, PROBED_OPCODES);

    for (int opcode = 0; status == 0 && opcode < PROBED_OPCODES; opcode++)
        *opcodes |= (uint64_t)io_uring_opcode_supported(&reply.probe, opcode) << opcode;
    return status;
}

static int examine(struct io_uring *ring, struct weft__abilities *abilities)
{
    if ((ring->features & ESSENTIALS) != ESSENTIALS)
        return -ENOTSUP;

    /* A filter may allow a ring to be made, but not used. */
    int status =
        weft__system_status((int)syscall(SYS_io_uring_enter, ring->ring_fd, 0, 0, 0, 0, 0));
    if (status < 0 || (status = read_opcodes(ring, &abilities->opcodes)) < 0)
        return status;
    /* Flags cannot be probed, but these came with these opcodes. */
    if (abilities->opcodes >> IORING_OP_SOCKET & 1)
        abilities->features |= WEFT__MULTISHOT_ACCEPT | WEFT__BUFFER_RINGS | WEFT__POLL_FIRST |
                               WEFT__REGISTERED_BUFFERS;
    if (abilities->opcodes >> IORING_OP_SEND_ZC & 1)
        abilities->features |= WEFT__MULTISHOT_RECEIVE;
    return 0;
}

int weft__uring_probe(struct weft__backend *backend)
{
    struct io_uring ring;
    int status = open_ring(&ring, 1, true);

    if (status == 0)
        backend->abilities.features = WEFT__COOPERATIVE_RINGS;
    else if (status != -EINVAL || (status = open_ring(&ring, 1, false)) < 0)
        return status == -EINVAL ? -ENOTSUP : status;
    status = examine(&ring, &backend->abilities);
    io_uring_queue_exit(&ring);
    backend->can_nudge =
        status == 0 && backend->registry->options.rescue == WEFT_SWITCH_ON &&
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
    return status;
}

int weft__uring_create(struct weft__backend *backend, struct weft__driver **driver)
{
    unsigned entries = backend->registry->options.ring_entries;
    struct weft__io_driver *base;
    int status =
        weft__io_driver_create(backend, &weft__uring_methods, sizeof(struct weft__uring), &base);

    if (status < 0)
        return status;

    struct weft__uring *ring = WEFT__CONTAINER(base, struct weft__uring, base);
    weft__list_init(&ring->in_flight);
    weft__list_init(&ring->to_submit);
    weft__list_init(&ring->to_cancel);
    ring->is_registration_refused = !weft__backend_has(backend, WEFT__REGISTERED_BUFFERS);
    /* Rings count as locked memory, and a small one only costs more system calls. */
    do
        status =
            open_ring(&ring->queues, entries, weft__backend_has(backend, WEFT__COOPERATIVE_RINGS));
    while (status == -ENOMEM && (entries /= 2) > 0);
    if (status < 0)
        weft__io_driver_destroy(base);
    else
        *driver = &base->driver;
    return status;
}
