/* Setting up the runtime's own threads. */
#pragma once

#include "base/topology.h"

#include <pthread.h>

#define WEFT__THREAD_PREFIX_MAX 8

/* Starts a thread that blocks asynchronous signals. Returns 0 or a negative errno. */
int weft__thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Names the calling thread "prefix-role", followed by `number` unless that is negative. */
void weft__thread_name(const char *prefix, const char *role, int number);

/* Binds the calling thread to one CPU. Returns 0 or a negative errno. */
int weft__thread_bind(int cpu_id);

/* Lets the calling thread use all of the topology's CPUs. Returns 0 or a negative errno. */
int weft__thread_unbind(const struct weft__topology *topology);
