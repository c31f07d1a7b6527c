/* Tokens: trees of cancellation sources. Locks are taken from parent to child.
 *
 * A child holds a reference to its parent, so a chain fires whole even if its middle is released.
 */
#include "task/token.h"

#include "task/await.h"

#include <stdlib.h>

struct weft_token {
    WEFT__ATOMIC(uint64_t) references;
    WEFT__ATOMIC(bool) fired; /* written under the lock */
    weft_token *parent;
    struct weft__list sibling; /* under the parent's lock */

    struct weft__lock lock;
    struct weft__list children, watches;
};

int weft_token_create(weft_token **token, weft_token *parent)
{
    weft_token *created = *token = malloc(sizeof *created);

    if (!created)
        return -ENOMEM;
    *created = (weft_token){.references = 1, .parent = weft_token_retain(parent)};
    weft__list_init(&created->children);
    weft__list_init(&created->watches);
    if (parent) {
        weft__lock(&parent->lock);
        created->fired = weft_token_is_cancelled(parent);
        weft__list_append(&parent->children, &created->sibling);
        weft__unlock(&parent->lock);
    }
    return 0;
}

weft_token *weft_token_retain(weft_token *token)
{
    if (token)
        weft__fetch_add(&token->references, 1, RELAXED);
    return token;
}

void weft_token_release(weft_token *token)
{
    /* Every release pairs with the last, which frees. */
    while (token && weft__fetch_sub(&token->references, 1, ACQ_REL) == 1) {
        weft_token *parent = token->parent;

        if (parent) {
            weft__lock(&parent->lock);
            weft__list_remove(&token->sibling);
            weft__unlock(&parent->lock);
        }
        free(token);
        token = parent;
    }
}

bool weft_token_is_cancelled(const weft_token *token)
{
    /* Pairs with the store in lock_and_fire. */
    return token && weft__load(&token->fired, ACQUIRE);
}

/* Gives where to go on in the token's children: their end if they have fired before. */
static struct weft__list *lock_and_fire(weft_token *token)
{
    weft__lock(&token->lock);
    if (weft_token_is_cancelled(token))
        return &token->children;
    weft__store(&token->fired, true, RELEASE);
    WEFT__LIST_EACH(link, &token->watches) {
        struct weft__token_watch *watch = WEFT__CONTAINER(link, struct weft__token_watch, link);

        if (watch->region)
            weft__region_cancel(watch->region, -ECANCELED);
        weft__task_interrupt(watch->task);
    }
    return token->children.next;
}

/* Depth first, without recursion, holding the locks of the path from `token`. */
void weft_token_cancel(weft_token *token)
{
    if (!token)
        return;

    weft_token *at = token;
    struct weft__list *next = lock_and_fire(at);

    for (;;) {
        if (next != &at->children) {
            at = WEFT__CONTAINER(next, weft_token, sibling);
            next = lock_and_fire(at);
        } else if (at == token) {
            weft__unlock(&at->lock);
            return;
        } else {
            weft__unlock(&at->lock);
            next = at->sibling.next;
            at = at->parent;
        }
    }
}

void weft__token_watch(struct weft__token_watch *watch)
{
    weft_token *token = weft_token_retain(watch->token);

    weft__lock(&token->lock);
    weft__list_append(&token->watches, &watch->link);
    if (watch->region && weft_token_is_cancelled(token))
        weft__region_cancel(watch->region, -ECANCELED);
    weft__unlock(&token->lock);
}

void weft__token_unwatch(struct weft__token_watch *watch)
{
    weft__lock(&watch->token->lock);
    weft__list_remove(&watch->link);
    weft__unlock(&watch->token->lock);
    weft_token_release(watch->token);
}

WEFT_ASYNC_DEFINE(int, weft_token_cancelled, ((weft_token *, token)),
                  (struct weft__token_watch watch; int error;))
{
    WEFT_BEGIN;
    WEFT__CHECKPOINT();
    if (!self->token)
        WEFT_RETURN(-EINVAL);
    self->watch = (struct weft__token_watch){.token = self->token, .task = weft__here->task};
    weft__token_watch(&self->watch);
    self->error = 0;
    while (!weft_token_is_cancelled(self->token) && !(self->error = weft__cancel_error()))
        WEFT_SUSPEND();
    weft__token_unwatch(&self->watch);
    WEFT_RETURN(self->error);
}
