/* Attaching a region, or a waiting task, to a token. */
#pragma once

#include "task/task.h"

#include <weft/cancel.h>

/* Lives in the watcher's frame. Under the token's lock. */
struct weft__token_watch {
    struct weft__list link;
    weft_token *token;
    struct weft__task *task;
    struct weft__region *region; /* NULL to wake the task without cancelling it */
};

/* Holds a reference to `watch->token` until weft__token_unwatch. */
void weft__token_watch(struct weft__token_watch *watch);
void weft__token_unwatch(struct weft__token_watch *watch);
