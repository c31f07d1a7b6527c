/* A kernel for the real POSIX drivers: descriptors, edge-triggered epoll sets, doorbells and rings.
 *
 * The linker routes the drivers' system calls here, and another thread may run before each. A call
 * fails the model if its descriptor is closed, or could be, or now names another file. A wait has
 * no deadline, so a lost event leaves its task unfinished. The kernel orders memory only from a
 * doorbell's ringer to whoever takes that event, from a close to the next open, and in a ring. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Files have the lowest free number from 3 up to this. */
#define KERNEL_LAST_DESCRIPTOR 5

/* An open file. Its record outlives it, for the model's assertions. */
struct kernel_file {
    /* The first byte of each buffer must be this, which shows which file the call was meant for. */
    unsigned char identity;
    int descriptor;
    bool is_closed;

    size_t unread; /* bytes or connections */
    bool has_hung_up;

    size_t room, sent;
    size_t longest_send;  /* what one call takes at most, or 0 for all that there is room for */
    unsigned runs;        /* sends that did not go on where the one before had ended */
    const char *next_run; /* where that was */

    unsigned syncs;
};

/* `completions` is the size of each ring's completion queue: 1, 2 or 4. */
void kernel_reset(unsigned completions);

/* Fails the model unless every descriptor has been closed. */
void kernel_check_all_closed(void);

struct kernel_file *kernel_open(void);

/* What peers and devices do, on any thread. */
void kernel_deliver(struct kernel_file *file, size_t count);
void kernel_hang_up(struct kernel_file *file);
void kernel_make_room(struct kernel_file *file, size_t count);

/* From now on, a cancellation misses a ring's sync. */
void kernel_commit_to_sync(void);

/* A ring's sync ends, now or as soon as it is submitted. */
void kernel_finish_sync(void);

/* The peer has the bytes of each zero-copy send so far, so the kernel lets their buffers go. */
void kernel_acknowledge(void);

/* Counts the zero-copy sends whose buffers the kernel still reads. */
unsigned kernel_pending_notifications(void);
