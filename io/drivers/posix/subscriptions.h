/* Subscriptions to signals. Every subscription to a signal receives each delivery of it.
 *
 * 1. While a signal has subscribers, weft's handler is installed for it.
 * 2. The handler counts the signal in each subscription, and adds a token to each one's eventfd.
 * 3. A task takes one token, and then the pending signal that has waited longest.
 *
 * The handler runs only if some thread leaves the signal unblocked. For a signal that all threads
 * block, each subscription also has a signalfd, and the task that reads a signal from there takes
 * step 2 itself. The handle's descriptor is an epoll set of the eventfd and the signalfd. */
#pragma once

#include "io/drivers/posix/state.h"

#include <signal.h>

/* Gives the descriptor of a new subscription, or a negative errno. */
int weft__subscribe(const sigset_t *signals);

/* These take that descriptor, which the caller closes after it has unsubscribed. */
ssize_t weft__take_subscribed_signal(int descriptor);
void weft__unsubscribe(int descriptor);

/* A forked child calls this, so that its signals do not reach its parent's subscribers. */
void weft__forget_subscriptions(void);
