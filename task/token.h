/* Attaching a region, or a waiting task, to a token. */
#pragma once

#include "task/task.h"

#include <weft/cancel.h>

/* Lives in the watcher's frame. Under the lock of its stripe. */
struct weft__token_watch {
    struct weft__list link;
    struct weft__task *task;
    struct weft__region *region; /* NULL to wake the task without cancelling it */
    unsigned hold;
};

/* Any thread that has a reference or a hold. A hold keeps the token alive as a reference does, but
 * threads do not share its count. It is a small number, which must be passed back. */
unsigned weft__token_hold(weft_token *token);
void weft__token_drop_hold(weft_token *token, unsigned hold);

/* Holds the token until weft__token_unwatch. */
void weft__token_watch(weft_token *token, struct weft__token_watch *watch);
void weft__token_unwatch(weft_token *token, struct weft__token_watch *watch);

/* Under the token's lock, or before it is shared. Does nothing without memory. */
void weft__token_split(weft_token *token);
