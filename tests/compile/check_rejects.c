/* weft-check must report exactly the lines that are marked, with the words given. */
#include "check_common.h"

ASYNC(loop_counter)
{
    WEFT_BEGIN;
    for (int i = 0; i < 3; i++) // error: 'i' is used across
        WEFT_AWAIT(weft_yield());
    WEFT_RETURN(0);
}

ASYNC(initialised_local)
{
    WEFT_BEGIN;
    int number = self->number;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(number); // error: 'number' is used across
}

ASYNC(local_assigned_on_one_path)
{
    WEFT_BEGIN;
    int number;
    number = 1;
    switch (self->number) {
    case 1:
        WEFT_SUSPEND();
        break;
    default:
        number = 2;
    }
    WEFT_RETURN(number); // error: 'number' is used across
}

ASYNC(buffer_filled_through_its_address)
{
    WEFT_BEGIN;
    char text[8], other[8];
    fill(text);
    fill(other);
    WEFT_TRY(weft_yield());
    change(other); // error: 'other' is used across
    text[self->number] = 0;
    WEFT_RETURN(puts(text)); // error: 'text' is used across
}

ASYNC(member_left_from_before)
{
    WEFT_BEGIN;
    struct span span = {NULL, 1};
    WEFT_AWAIT(weft_yield());
    span.data = NULL;
    WEFT_RETURN(span.size); // error: 'span' is used across
}

ASYNC(local_above_begin_that_is_assigned_later)
{
    int total = 0;
    WEFT_BEGIN;
    total += 2;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(total); // error: 'total' is used across
}

ASYNC(destination_kept_past_the_next_await)
{
    WEFT_BEGIN;
    int first, second;
    WEFT_AWAIT(first, weft_yield());
    WEFT_AWAIT(second, weft_yield());
    WEFT_RETURN(first + second); // error: 'first' is used across
}

ASYNC(local_in_a_destination)
{
    WEFT_BEGIN;
    int index = self->number;
    WEFT_AWAIT(self->text[index], weft_yield()); // error: 'index' is used across
    WEFT_RETURN(0);
}

ASYNC(loop_made_with_goto)
{
    WEFT_BEGIN;
    int tries = 0;
again:
    if (tries++ == 3) // error: 'tries' is used across
        WEFT_RETURN(0);
    WEFT_AWAIT(weft_yield());
    goto again;
}

ASYNC(local_in_a_cleanup_section)
{
    WEFT_BEGIN;
    char *memory = malloc(1);
    WEFT_DEFER {
        free(memory); // error: 'memory' is used across
    }
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(0);
}

ASYNC(await_in_a_later_cleanup_section)
{
    WEFT_BEGIN;
    char *memory = malloc(1);
    WEFT_DEFER {
        free(memory); // error: 'memory' is used across
    }
    WEFT_DEFER {
        WEFT_AWAIT(weft_yield());
    }
    WEFT_RETURN(0);
}

ASYNC(pointer_kept_in_the_frame)
{
    WEFT_BEGIN;
    char text[8] = "";
    self->span.data = text;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(puts(self->span.data)); // error: points to the C local 'text'
}

ASYNC(pointers_given_to_awaited_calls)
{
    char above[8] = "";
    WEFT_BEGIN;
    char text[8] = "a b";
    WEFT_AWAIT(take(strchr(text, ' ') + 1));       // error: pointer to the C local 'text'
    WEFT_AWAIT(take(above));                       // error: pointer to the C local 'above'
    WEFT_AWAIT(take((char[]){"a"}));               // error: pointer to a temporary
    WEFT_AWAIT(take_span((struct span){text, 1})); // error: pointer to the C local 'text'
    WEFT_AWAIT(weft_shield(take(&text[1])));       // error: pointer to the C local 'text'
    WEFT_AWAIT(weft_offload(job(text), NULL));     // error: pointer to the C local 'text'
    WEFT_AWAIT(take_through_wrapper(text));        // error: pointer to the C local 'text'
    char *alias = self->number ? text : NULL;
    WEFT_AWAIT(take(alias)); // error: pointer to the C local 'text'
    self->span.data = text;
    WEFT_AWAIT(take(&self->span)); // error: pointer to the C local 'text'
    WEFT_RETURN(0);
}

ASYNC(results_sent_to_locals)
{
    WEFT_BEGIN;
    int out;
    WEFT_AWAIT(weft_join(&self->handle, &out));               // error: pointer to the C local
    WEFT_AWAIT(weft_select(WEFT_BRANCH(&out, weft_yield()))); // error: pointer to the C local
    WEFT_AWAIT(weft_join_all(WEFT_BRANCH(NULL, take(&out)))); // error: pointer to the C local
    WEFT_AWAIT(weft_timeout(1, weft_yield(), &out));          // error: pointer to the C local
    WEFT_AWAIT(weft_offload(job(NULL), &out));                // error: pointer to the C local
    WEFT_RETURN(0);
}

ASYNC(pointers_given_to_tasks)
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->scope);
    int number = 0;
    weft_spawn(take(&number), &self->handle);          // error: pointer to the C local 'number'
    weft_scope_spawn(self->scope, take(&number));      // error: pointer to the C local 'number'
    weft_spawn(take(self->text), NULL);                // error: detached task
    weft_spawn_local(take(self), NULL);                // error: detached task
    weft_spawn_blocking(NULL, job(&self->span), NULL); // error: detached task
    weft_spawn(take(&self->number), &self->handle);
    weft_detach(&self->handle); // error: detaches a task
    WEFT_RETURN(0);
}

ASYNC(dropped_calls)
{
    WEFT_BEGIN;
    if (self->number)
        (void)weft_yield();        // error: never runs
    weft_timeout(1, weft_yield()); // error: never runs
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, local_that_is_never_set, (), (int count, other;))
{
    WEFT_BEGIN;
    self->other = 0;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN(self->other + self->count); // error: 'count' is read before it is set
}

WEFT_ASYNC(int, cleanup_before_its_local_is_set, (), (void *rows;))
{
    WEFT_BEGIN;
    WEFT_DEFER {
        free(self->rows); // error: can run before 'rows' is set
    }
    WEFT_TRY(weft_yield());
    self->rows = malloc(1);
    WEFT_RETURN(0);
}

WEFT_ASYNC(char *, pointers_that_outlive_the_frame, ((char **, body)), (char buffer[8];))
{
    WEFT_BEGIN;
    *self->body = self->buffer;    // error: leaves a pointer into the frame
    WEFT_RETURN(&self->buffer[1]); // error: returns a pointer into the frame
}

ASYNC(thread_lock_across_an_await)
{
    static pthread_mutex_t outer, inner;
    WEFT_BEGIN;
    pthread_mutex_lock(&outer);
    pthread_mutex_lock(&inner);
    pthread_mutex_unlock(&inner);
    WEFT_AWAIT(weft_yield()); // error: is held across this await
    pthread_mutex_unlock(&outer);
    WEFT_RETURN(0);
}
