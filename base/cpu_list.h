/* A set of CPU or node numbers, and the kernel's way of writing one: "0-3,8,10-11". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The most CPUs that a kernel can be built for. */
#define WEFT__CPU_LIMIT 8192

/* Laid out as the kernel's affinity masks are. All zeroes is the empty set. */
struct weft__cpu_list {
    unsigned long words[WEFT__CPU_LIMIT / (8 * sizeof(unsigned long))];
};

/* Returns 0, -EINVAL for bad syntax or -ERANGE for too large a number; on error the list is
 * empty. An empty line is a valid list: a node without CPUs has one. */
int weft__cpu_list_parse(struct weft__cpu_list *list, const char *text, size_t length);

/* Numbers outside [0, WEFT__CPU_LIMIT) are never members. */
void weft__cpu_list_add(struct weft__cpu_list *list, int id);
void weft__cpu_list_remove(struct weft__cpu_list *list, int id);
bool weft__cpu_list_has(const struct weft__cpu_list *list, int id);
unsigned weft__cpu_list_count(const struct weft__cpu_list *list);

/* The lowest member above `after`, or -1. Pass -1 for the first. */
int weft__cpu_list_next(const struct weft__cpu_list *list, int after);
