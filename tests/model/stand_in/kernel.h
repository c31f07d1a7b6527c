/* A kernel for one real driver: its doorbell, and a ring or an epoll set.
 *
 * The ring knows the doorbell's poll, cancellations, and one other request, which completes when a
 * model says so. The first cancellation may miss it. A wait has no deadline, so a lost wake-up is a
 * deadlock. Each call holds one lock, and so orders memory as the real ones do. */
#pragma once

void kernel_reset(void);

/* The other request completes with 1, now or as soon as it is submitted. */
void kernel_make_ready(void);
