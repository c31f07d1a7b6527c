/* Loading the kernel's small text files. Keeps no state. */
#pragma once

#include "base/cpu_list.h"

/* The contents of the file at a formatted path, to be freed; or NULL and a length of 0. */
__attribute__((format(printf, 2, 3))) char *weft__text_load(size_t *length, const char *format,
                                                            ...);

/* Parses the file at a formatted path. A missing or bad one gives the empty list. */
__attribute__((format(printf, 2, 3))) void weft__cpu_list_load(struct weft__cpu_list *list,
                                                               const char *format, ...);
