/* What stands behind a handle: a slot in one table for the process.
 *
 * A handle's value is a slot's number and a generation. Slots are never freed, so any thread may
 * look at any slot at any time, and the generation says whether it still holds that handle. The
 * driver chooses the slot, and owns what is in it. A slot goes through these steps:
 *
 * 1. The driver occupies it, which makes the generation odd and counts one user for being open.
 * 2. Whoever must keep its contents alive across a call retains it, as one more user.
 * 3. A close makes the generation even, has the driver end the operations, and drops that one user.
 * 4. After the last user, the driver destroys the contents and vacates the slot. */
#pragma once

#include "base/lock.h"

#include <weft/io.h>

struct weft__backend;
struct weft__io_methods;

enum weft__handle_traits {
    /* It carries bytes in order, and takes one reader and one writer at a time. */
    WEFT__STREAM = 1 << 0,
    /* It takes reads and writes, not receives and sends. */
    WEFT__NOT_SOCKET = 1 << 1,
    /* The bits from here up are the driver's, which sets at least one. */
    WEFT__FIRST_DRIVER_TRAIT = 1 << 2,
};

/* Every field is written under `lock`, except `users` and the driver's own traits. */
struct weft__handle {
    _Alignas(2 * WEFT__CACHE_LINE) WEFT__ATOMIC(uint32_t) generation;
    WEFT__ATOMIC(uint32_t) traits;
    WEFT__ATOMIC(struct weft__backend *) backend; /* its runtime's, or NULL until one awaits it */
    const struct weft__io_methods *methods;       /* constant while there are users */
    struct weft__lock lock;
    WEFT__ATOMIC(uint32_t) users;
    uint32_t number;
    bool is_occupied;

    /* The driver keeps what it likes here, under its own rules. */
    _Alignas(8) unsigned char driver[88];
};

#define WEFT__SLOTS_IN_CHUNK 4096
#define WEFT__MOST_SLOT_CHUNKS 8192

/* The slots below this are those of the system's own driver. Any other driver takes higher ones. */
#define WEFT__NATIVE_SLOTS (WEFT__MOST_SLOT_CHUNKS / 2 * WEFT__SLOTS_IN_CHUNK)

extern __attribute__((visibility("hidden")))
WEFT__ATOMIC(struct weft__handle *) weft__slot_chunks[WEFT__MOST_SLOT_CHUNKS];

/* Any thread. Gives a slot, or NULL if it was never reserved. */
static inline struct weft__handle *weft__handle_at(uint32_t number)
{
    if (weft__unlikely(number / WEFT__SLOTS_IN_CHUNK >= WEFT__MOST_SLOT_CHUNKS))
        return NULL;

    /* Pairs with the release in add_chunk. */
    struct weft__handle *chunk =
        weft__load(&weft__slot_chunks[number / WEFT__SLOTS_IN_CHUNK], ACQUIRE);
    return chunk ? &chunk[number % WEFT__SLOTS_IN_CHUNK] : NULL;
}

/* Any thread. Gives a slot, or NULL without memory. */
struct weft__handle *weft__handle_map_slot(uint32_t number);

/* Any thread. Moves `*number` up to the first slot that may ever have been occupied, and gives that
 * slot; or gives NULL if there is none. */
struct weft__handle *weft__handle_next(uint32_t *number);

static inline uint32_t weft__generation_of(weft_io io)
{
    return (uint32_t)(io.id >> 32);
}

/* Any thread. Says whether the slot holds that handle, and it is open. */
static inline bool weft__handle_is_open(const struct weft__handle *handle, uint32_t generation)
{
    /* Pairs with the release in weft__handle_occupy, so that the handle's traits are seen. */
    return weft__load(&handle->generation, ACQUIRE) == generation;
}

/* Any thread. Gives the slot of a handle that was open just now, or NULL. */
static inline struct weft__handle *weft__handle_find(weft_io io)
{
    struct weft__handle *handle = weft__handle_at((uint32_t)io.id);

    return handle && weft__generation_of(io) % 2 &&
                   weft__handle_is_open(handle, weft__generation_of(io))
               ? handle
               : NULL;
}

/* Any thread. Gives an open handle's slot with its lock held, or NULL. */
struct weft__handle *weft__handle_lock(weft_io io);

/* For a driver that holds the lock of a slot, and has filled in its own part. Opens a handle there,
 * for the calling thread's runtime. */
weft_io weft__handle_occupy(struct weft__handle *handle, uint32_t number,
                            const struct weft__io_methods *methods, unsigned traits);

/* For a driver's `destroy`. Afterwards the slot may be occupied again, and its runtime may end. */
void weft__handle_vacate(struct weft__handle *handle);

/* Any thread. Makes the caller a user of an open handle, or gives NULL. */
struct weft__handle *weft__handle_retain(weft_io io);

/* The same, for a thread that knows the handle to have another user meanwhile. */
static inline void weft__handle_add_user(struct weft__handle *handle)
{
    weft__fetch_add(&handle->users, 1, RELAXED);
}

/* With no lock held. Gives the error of destroying the handle, if the caller was its last user. */
int weft__handle_release(struct weft__handle *handle);

/* Any thread. Gives a handle's traits, or 0 if it is closed. */
unsigned weft__traits_of(weft_io io);

/* Any thread. Says whether the caller's runtime owns it. */
bool weft__handle_is_ours(weft_io io);

/* After its workers have stopped, and before their drivers go. Waits until no thread uses any. */
void weft__handle_close_all(const struct weft__backend *backend);
