/* The io_uring driver's methods. */
#pragma once

#include "executor/driver.h"

extern const struct weft__driver_methods weft__uring_methods;
