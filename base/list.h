/* A circular, doubly linked, intrusive list. Its user provides the locking. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Both a list's head and a member's link. An unlinked member points to itself. */
struct weft__list {
    struct weft__list *next, *previous;
};

#define WEFT__LIST_EACH(link, list)                                                          \
    for (struct weft__list *link = (list)->next, *link##_after = link->next; link != (list); \
         link = link##_after, link##_after = link->next)

static inline void weft__list_init(struct weft__list *list)
{
    list->next = list->previous = list;
}

static inline bool weft__list_is_empty(const struct weft__list *list)
{
    return list->next == list;
}

static inline void weft__list_append(struct weft__list *list, struct weft__list *link)
{
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

static inline void weft__list_prepend(struct weft__list *list, struct weft__list *link)
{
    weft__list_append(list->next, link);
}

static inline void weft__list_remove(struct weft__list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    weft__list_init(link);
}

/* Removes and returns the first member, or NULL. */
static inline struct weft__list *weft__list_take(struct weft__list *list)
{
    struct weft__list *first = list->next;

    if (first == list)
        return NULL;
    weft__list_remove(first);
    return first;
}
