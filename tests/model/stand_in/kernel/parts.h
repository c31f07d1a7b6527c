/* What the parts of the stand-in kernel share. */
#pragma once

#include "base/atomics.h"
#include "checker/model.h"
#include "stand_in/kernel.h"

#include <sys/types.h>

#define KERNEL_WORKERS 2

/* Descriptors that never become handles have numbers of their own, in order of creation. */
enum {
    FIRST_SET = 100,
    FIRST_DOORBELL = 200,
    FIRST_RING = 300
};

/* Makes each earlier model_post of a signal that orders memory happen before this. */
static inline void kernel_acquire(struct model_signal *signal)
{
    signal->is_posted = true;
    model_await(signal, false);
}

/* files.c. The first fails the model unless the file is open. Transfers give a negative errno. */
struct kernel_file *kernel_use(int descriptor);
ssize_t kernel_receive(int descriptor, void *data, size_t size);
ssize_t kernel_send(int descriptor, const void *data, size_t size);
uint32_t kernel_file_events(int descriptor);

/* epoll.c */
void kernel_reset_sets(void);
void kernel_announce(int descriptor, uint32_t events);
void kernel_forget(int descriptor);

/* ring.c */
void kernel_reset_rings(unsigned completions);
uint32_t kernel_ring_events(int descriptor);
