/* The gate that every use of OpenSSL passes, so that `exit` cannot tear OpenSSL down under it.
 *
 * OpenSSL frees its globals in an exit handler, while the workers go on running. A library cannot
 * prevent that, because only the process's first call into OpenSSL may choose otherwise. So weft
 * registers a later handler, which therefore runs earlier. It closes the gate, and waits for the
 * calls that are inside. Any thread may call these. */
#pragma once

#include <stdbool.h>

#define WEFT__TLS_EXITING "the process is exiting"

/* Call it once, after OpenSSL has been initialised. Returns 0 or -ENOMEM. */
int weft__tls_install_exit_guard(void);

/* Says whether the caller may use OpenSSL. If so, it must leave again on the same thread. */
bool weft__tls_enter(void);

void weft__tls_leave(void);
