/* The exit guard, which keeps `exit` from tearing OpenSSL down while a worker is using it.
 *
 * OpenSSL frees its globals in an exit handler, while the workers go on running. A library cannot
 * turn that off, because only the process's first call into OpenSSL may do so. Instead:
 *
 * 1. A thread enters the guard before each use of OpenSSL, and leaves it afterwards.
 * 2. weft registers its exit handler after OpenSSL's, so it runs first.
 * 3. That handler closes the guard, and waits for the threads that are inside to leave.
 * 4. From then on weft__tls_enter fails, and TLS calls give -ECANCELED.
 *
 * Any thread may call these. */
#pragma once

#include <stdbool.h>

#define WEFT__TLS_EXITING "the process is exiting"

/* Call it once, after OpenSSL has been initialised. Returns 0 or -ENOMEM. */
int weft__tls_install_exit_guard(void);

/* Says whether the caller may use OpenSSL. If so, it must leave again on the same thread. */
bool weft__tls_enter(void);

void weft__tls_leave(void);
