/* Subscriptions to signals, each of which gets every one.
 *
 * While a signal has subscribers, a handler counts it for each of them, and adds a token to each
 * one's eventfd. The handler runs only if some thread leaves the signal unblocked. For a signal
 * that all threads block, each subscription also has a signalfd, and whoever reads a signal from
 * that hands it out as the handler would. The handle is an epoll set of those two descriptors. */
#pragma once

#include "io/drivers/posix/state.h"

#include <signal.h>

/* Gives the descriptor of a new subscription, or a negative errno. */
int weft__subscribe(const sigset_t *signals);

/* These take that descriptor, which the caller closes after it has unsubscribed. */
ssize_t weft__take_subscribed_signal(int descriptor);
void weft__unsubscribe(int descriptor);

/* In a forked child, whose signals must not reach its parent's subscribers. */
void weft__forget_subscriptions(void);
