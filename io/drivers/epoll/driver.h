/* The epoll driver: a reactor alone. It makes one system call for each transfer, and leaves files
 * to the blocking pool. */
#pragma once

#include "io/core/driver.h"

/* Makes it the back end's driver. */
void weft__epoll_choose(struct weft__backend *backend);
