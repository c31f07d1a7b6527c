/* Offering buffers for receives. The stock starts small, and grows to fit the largest burst. */
#include "io/uring/buffer_ring.h"

#include "io/uring/ring.h"

#include <sys/mman.h>

enum {
    SLOTS = 1024,
    FIRST_STOCK = 16
};

struct weft__offers {
    struct io_uring_buf entries[SLOTS]; /* shared with the kernel */
    weft_buffer *buffers[SLOTS];        /* an entry's id is its slot */
};

static struct io_uring_buf_ring *kernel_side(struct weft__offers *offers)
{
    return (struct io_uring_buf_ring *)(void *)offers->entries;
}

void weft__buffer_ring_refill(struct weft__buffer_ring *buffers)
{
    struct weft__offers *offers = buffers->offers;

    for (; buffers->stock < buffers->wanted; buffers->stock++, buffers->next++) {
        unsigned slot = buffers->next % SLOTS;

        /* The slot is still taken if its completion has been overtaken by later ones. */
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): none is wanted without offers. */
        if (offers->buffers[slot] ||
            !(offers->buffers[slot] = weft__buffer_take(WEFT__RECEIVE_BUFFER_SIZE)))
            break;
        offers->entries[slot].addr = (uintptr_t)offers->buffers[slot]->data;
        offers->entries[slot].len = WEFT__RECEIVE_BUFFER_SIZE;
        offers->entries[slot].bid = (uint16_t)slot;
    }
    /* Pairs with the kernel's read of the tail. */
    weft__store(&kernel_side(offers)->tail, (uint16_t)buffers->next, RELEASE);
}

void weft__buffer_ring_want_more(struct weft__buffer_ring *buffers)
{
    buffers->wanted += buffers->wanted < SLOTS;
}

void weft__buffer_ring_warm(const struct weft__buffer_ring *buffers, unsigned slot)
{
    weft__warm(buffers->offers->buffers[slot], 0);
}

weft_buffer *weft__buffer_ring_collect(struct weft__buffer_ring *buffers, unsigned slot)
{
    weft_buffer *buffer = buffers->offers->buffers[slot];

    buffers->offers->buffers[slot] = NULL;
    buffers->stock--;
    return buffer;
}

static struct weft__offers *register_offers(struct weft__uring *ring)
{
    struct weft__offers *offers =
        mmap(NULL, sizeof *offers, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct io_uring_buf_reg request = {
        .ring_addr = (uintptr_t)offers, .ring_entries = SLOTS, .bgid = WEFT__RECEIVE_GROUP};

    if (offers == MAP_FAILED)
        return NULL;
    /* After a fork, a write would move this process to a copy that the kernel does not read. */
    madvise(offers, sizeof *offers, MADV_DONTFORK);
    weft__count_system_call(&ring->base);
    if (io_uring_register_buf_ring(&ring->queues, &request, 0) == 0)
        return offers;
    ring->receive_buffers.is_refused = true;
    munmap(offers, sizeof *offers);
    return NULL;
}

bool weft__buffer_ring_meet_shortage(struct weft__uring *ring)
{
    struct weft__buffer_ring *buffers = &ring->receive_buffers;

    weft__lock(&ring->lock);
    if (!buffers->offers && !buffers->is_refused && (buffers->offers = register_offers(ring)))
        buffers->wanted = FIRST_STOCK;
    else if (buffers->offers)
        weft__buffer_ring_want_more(buffers);
    weft__buffer_ring_restock(buffers);

    bool has_stock = buffers->stock > 0;
    weft__unlock(&ring->lock);
    return has_stock;
}

void weft__buffer_ring_destroy(struct weft__buffer_ring *buffers)
{
    if (buffers->offers)
        munmap(buffers->offers, sizeof *buffers->offers);
}
