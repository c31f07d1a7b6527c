/* weft-check must report nothing here. */
#include "check_common.h"

ASYNC(locals_between_awaits)
{
    WEFT_BEGIN;
    int before = self->number * 2;
    WEFT_AWAIT(take_number(before));
    int after = 0;
    for (int i = 0; i < 3; i++)
        after += i;
    WEFT_RETURN(after + (int)sizeof before);
}

ASYNC(locals_above_begin)
{
    struct span *outside = self->outside;
    const char separators[] = ", ";
    int limit = 3;
    WEFT_BEGIN;
    outside->size = 0;
    while (outside->size++ < limit && !strpbrk(outside->data, separators))
        WEFT_AWAIT(take(outside));
    WEFT_RETURN(limit);
}

ASYNC(destination_used_before_the_next_await)
{
    int status;
    WEFT_BEGIN;
    do {
        WEFT_AWAIT(status, weft_yield());
        if (status == 1)
            continue;
        WEFT_TRY(status, take_number(status));
    } while (status > 0);
    WEFT_RETURN(status);
}

ASYNC(await_on_a_path_that_leaves)
{
    WEFT_BEGIN;
    int number = self->number;
    if (number < 0) {
        WEFT_AWAIT(weft_yield());
        WEFT_RETURN(0);
    }
    for (int i = 0; i < number; i++) {
        if (self->text[i]) {
            WEFT_AWAIT(weft_yield());
            break;
        }
    }
    WEFT_RETURN(0);
}

ASYNC(scratch_space_filled_again)
{
    WEFT_BEGIN;
    char text[8], line[16];
    struct span span;
    for (;;) {
        fill(text);
        change(text);
        (void)snprintf(line, sizeof line, "%s", text);
        span.size = puts(line);
        WEFT_TRY(take_number(span.size));
    }
}

ASYNC(static_local)
{
    WEFT_BEGIN;
    static int calls;
    calls++;
    WEFT_AWAIT(take(&calls));
    WEFT_RETURN(calls);
}

ASYNC(cleanup_with_no_await_before_it)
{
    WEFT_BEGIN;
    WEFT_DEFER {
        WEFT_AWAIT(weft_yield());
    }
    WEFT_TRY(weft_yield());
    char *memory = malloc(1);
    WEFT_DEFER {
        free(memory);
    }
    WEFT_RETURN(0);
}

ASYNC(pointers_that_last)
{
    WEFT_BEGIN;
    char text[8] = "a";
    char *alias = text;
    self->span.data = strdup(alias);
    alias = self->text;
    WEFT_AWAIT(take_span((struct span){alias, (int)strlen(text)}));
    WEFT_AWAIT(take(&self->span));
    WEFT_AWAIT(take("a literal"));
    WEFT_AWAIT(weft_sample(&(weft_scope_options){.limit = 1}));
    WEFT_AWAIT(weft_timeout(1, weft_offload(job(self->text), &self->number), &self->span.size));
    WEFT_AWAIT(weft_select(WEFT_BRANCH(&self->number, take(self)), WEFT_BRANCH(NULL, take(NULL))));
    WEFT_RETURN(0);
}

ASYNC(pointer_in_the_frame_that_is_replaced)
{
    WEFT_BEGIN;
    char text[8] = "";
    self->span.data = text;
    WEFT_AWAIT(take_number(self->span.size));
    self->span.data = self->text;
    WEFT_RETURN(puts(self->span.data) + self->span.size);
}

ASYNC(tasks_that_are_waited_for_or_own_their_data)
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope, .limit = 2);
    char name[8] = "copied";
    weft_scope_spawn(self->scope, take(self->text), .name = name);
    weft_spawn(take(self->outside), NULL);
    weft_spawn(take(&self->outside->size), NULL);
    weft_spawn(take(strdup(self->text)), NULL);
    weft_spawn(take_number(self->text[0]), NULL);
    weft_spawn(take(self->text), &self->handle);
    WEFT_AWAIT(weft_join(&self->handle, NULL));
    weft_detach(&self->handle);
    WEFT_RETURN(0);
}

ASYNC(findings_that_are_silenced)
{
    WEFT_BEGIN;
    weft_spawn(take(self), NULL); /* weft-check: ignore */
    /* weft-check: ignore */
    weft_spawn(take(self), NULL);
    WEFT_RETURN(0);
}

int plain_functions_may_lend_their_locals(void)
{
    int number = 0;
    return weft_block_on(NULL, take(&number), &number);
}

WEFT_ASYNC(int, locals_that_are_set_on_the_paths_that_read_them, ((int, wanted)),
           (bool has_rows; void *rows; int last;))
{
    WEFT_BEGIN;
    self->has_rows = false;
    WEFT_DEFER {
        if (self->has_rows)
            free(self->rows);
    }
    WEFT_TRY(weft_yield());
    self->rows = malloc(1);
    self->has_rows = true;
    if (self->wanted)
        self->last = 1;
    WEFT_RETURN(self->wanted ? self->last : 0);
}

WEFT_ASYNC(void, pointer_that_is_lent_while_waiting, ((char **, slot)), (char buffer[8];))
{
    WEFT_BEGIN;
    *self->slot = self->buffer;
    WEFT_SUSPEND();
    WEFT_RETURN();
}

ASYNC(thread_lock_between_awaits)
{
    static pthread_mutex_t lock;
    WEFT_BEGIN;
    pthread_mutex_lock(&lock);
    while (self->outside->size == 0) {
        pthread_mutex_unlock(&lock);
        WEFT_AWAIT(weft_yield());
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
    WEFT_TRY(weft_yield());
    WEFT_RETURN(0);
}
