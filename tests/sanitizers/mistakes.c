/* Deliberately wrong programs, and a right one, for checkers to judge. The argument names one. */
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#define REQUIRE(condition) ((condition) ? (void)0 : exit(2))

enum {
    ROUNDS = 200,
    OTHERS = 1000, /* just within the quarantine */
    LARGE_OTHERS = 15,
};

__attribute__((noinline)) static void mistake(volatile int *place)
{
    *place += 1;
}

WEFT_ASYNC(void, lend_a_local, ((int **, loan)), (int local;))
{
    WEFT_BEGIN;
    self->local = 0;
    *self->loan = &self->local; /* weft-check: ignore */
    WEFT_RETURN();
}

/* The pointer comes from a task that has been joined. */
WEFT_ASYNC(void, finished_frame, (), (int *loan; WEFT_HANDLE(void) lender;))
{
    WEFT_BEGIN;
    REQUIRE(weft_spawn_local(lend_a_local(&self->loan), &self->lender) == 0);
    WEFT_AWAIT(weft_join(&self->lender, NULL));
    mistake(self->loan);
    WEFT_RETURN();
}

WEFT_ASYNC(void, lend_after_yielding, ((int **, loan)), (int local;))
{
    WEFT_BEGIN;
    *self->loan = &self->local;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN();
}

/* The pointer comes from a callee, in a task that lives on. */
WEFT_ASYNC(void, finished_callee, (), (int *loan;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(lend_a_local(&self->loan));
    mistake(self->loan);
    WEFT_RETURN();
}

WEFT_ASYNC(void, callee_that_suspended, (), (int *loan;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(lend_after_yielding(&self->loan));
    mistake(self->loan);
    WEFT_RETURN();
}

/* Fresh memory is zero, which would hide a forgotten `= NULL`. */
WEFT_ASYNC(void, unset_local, (), (int *place;))
{
    WEFT_BEGIN;
    if (self->place) /* weft-check: ignore */
        mistake(self->place);
    WEFT_RETURN();
}

WEFT_ASYNC(void, lend_from_large_frame, ((int **, loan)), (int locals[16 * 1024];))
{
    WEFT_BEGIN;
    self->locals[0] = 0;
    *self->loan = self->locals; /* weft-check: ignore */
    WEFT_RETURN();
}

static void start_lender(bool is_large, int **loan, WEFT_HANDLE(void) *lender)
{
    REQUIRE((is_large ? weft_spawn_local(lend_from_large_frame(loan), lender)
                      : weft_spawn_local(lend_a_local(loan), lender)) == 0);
}

/* The same, after `count` other lenders have come and gone, and while as many hold their blocks. */
WEFT_ASYNC(void, use_loan_after_others, ((bool, is_large), (int, count)),
           (int *stale, *loan, i; WEFT_HANDLE(void) lenders[OTHERS];))
{
    WEFT_BEGIN;
    for (self->i = 0; self->i <= self->count; self->i++) {
        start_lender(self->is_large, self->i == 0 ? &self->stale : &self->loan, &self->lenders[0]);
        WEFT_AWAIT(weft_join(&self->lenders[0], NULL));
    }
    for (int i = 0; i < self->count; i++)
        start_lender(self->is_large, &self->loan, &self->lenders[i]);
    mistake(self->stale);
    for (self->i = 0; self->i < self->count; self->i++)
        WEFT_AWAIT(weft_join(&self->lenders[self->i], NULL));
    WEFT_RETURN();
}

#define frame_after_other_tasks() use_loan_after_others(false, OTHERS)
#define large_frame_after_other_tasks() use_loan_after_others(true, LARGE_OTHERS)

static int *use_a_buffer(void)
{
    weft_buffer *buffer;

    REQUIRE(weft_buffer_acquire(&buffer, 64) == 0);

    int *data = memset(buffer->data, 0, sizeof *data);
    weft_buffer_release(&buffer);
    return data;
}

WEFT_ASYNC(void, returned_buffer, (), ())
{
    WEFT_BEGIN;
    mistake(use_a_buffer());
    WEFT_RETURN();
}

WEFT_ASYNC(void, buffer_after_other_buffers, (), (int *stale; weft_buffer * others[OTHERS];))
{
    WEFT_BEGIN;
    self->stale = use_a_buffer();
    for (int i = 0; i < OTHERS; i++)
        use_a_buffer();
    for (int i = 0; i < OTHERS; i++)
        REQUIRE(weft_buffer_acquire(&self->others[i], 64) == 0);
    mistake(self->stale);
    for (int i = 0; i < OTHERS; i++)
        weft_buffer_release(&self->others[i]);
    WEFT_RETURN();
}

/* Relaxed, so that taking turns orders nothing. */
static atomic_int turn;

WEFT_ASYNC(void, add_in_turn, ((int *, total), (int, own_turn)), ())
{
    WEFT_BEGIN;
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
    while (atomic_load_explicit(&turn, memory_order_relaxed) < 2 + self->own_turn)
        sched_yield();
    mistake(self->total);
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);
    while (atomic_load_explicit(&turn, memory_order_relaxed) < 4)
        sched_yield();
    WEFT_RETURN();
}

WEFT_ASYNC(void, race, (), (int total; WEFT_HANDLE(void) adders[2];))
{
    WEFT_BEGIN;
    self->total = 0;
    for (int i = 0; i < 2; i++)
        REQUIRE(weft_spawn_to(weft_runtime_current(), i, add_in_turn(&self->total, i),
                              &self->adders[i]) == 0);
    WEFT_AWAIT(weft_join(&self->adders[0], NULL));
    WEFT_AWAIT(weft_join(&self->adders[1], NULL));
    WEFT_RETURN();
}

WEFT_ASYNC(void, add, ((int *, total)), ())
{
    WEFT_BEGIN;
    ++*self->total;
    WEFT_AWAIT(weft_sleep(WEFT_US(1)));
    ++*self->total;
    WEFT_RETURN();
}

WEFT_BLOCKING(void, add_blocking, ((int *, total)))
{
    ++*total;
}

WEFT_ASYNC(void, add_when_told, ((int *, total), (weft_token *, token)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_token_cancelled(self->token));
    ++*self->total;
    WEFT_RETURN();
}

WEFT_ASYNC(void, add_and_release, ((int *, total), (weft_buffer *, buffer)), ())
{
    WEFT_BEGIN;
    *self->total += self->buffer->data[0]++;
    weft_buffer_release(&self->buffer);
    WEFT_RETURN();
}

/* Plain data passes between threads by nothing but weft's own hand-overs. */
WEFT_ASYNC(void, hand_over_once, ((int *, total), (int, worker)),
           (int forked; weft_token * token; weft_buffer * buffer; WEFT_HANDLE(void) child;
            WEFT_SCOPE(void) scope;))
{
    weft_runtime *runtime = weft_runtime_current();

    WEFT_BEGIN;
    REQUIRE(weft_token_create(&self->token, NULL) == 0);
    REQUIRE(weft_spawn_to(runtime, self->worker, add_when_told(self->total, self->token),
                          &self->child) == 0);
    WEFT_AWAIT(weft_offload(add_blocking(self->total), NULL));
    weft_token_cancel(self->token);
    WEFT_AWAIT(weft_join(&self->child, NULL));
    weft_token_release(self->token);

    REQUIRE(weft_buffer_acquire(&self->buffer, 1) == 0);
    self->buffer->data[0] = 1;
    REQUIRE(weft_spawn_to(runtime, self->worker, add_and_release(self->total, self->buffer),
                          &self->child) == 0);
    WEFT_AWAIT(weft_join(&self->child, NULL));

    self->forked = 0;
    WEFT_AWAIT(
        weft_fork_join(WEFT_BRANCH(NULL, add(self->total)), WEFT_BRANCH(NULL, add(&self->forked))));
    *self->total += self->forked;

    WEFT_SCOPE_OPEN(self->scope);
    REQUIRE(weft_scope_place(self->scope, add(self->total)) == 0);
    WEFT_RETURN();
}

WEFT_ASYNC(void, hand_overs, (), (int total, round;))
{
    WEFT_BEGIN;
    for (self->total = self->round = 0; self->round < ROUNDS; self->round++)
        WEFT_AWAIT(hand_over_once(&self->total, self->round % 2));
    REQUIRE(self->total == 9 * ROUNDS);
    WEFT_RETURN();
}

#define RUN_IF_NAMED(program)           \
    if (strcmp(argv[1], #program) == 0) \
    status = weft_block_on(runtime, program(), NULL)

int main(int argc, char **argv)
{
    weft_runtime *runtime;
    int status = -EINVAL;

    REQUIRE(argc == 2 && weft_runtime_create(&runtime, &(weft_runtime_options){.workers = 2}) == 0);
    RUN_IF_NAMED(finished_frame);
    RUN_IF_NAMED(finished_callee);
    RUN_IF_NAMED(callee_that_suspended);
    RUN_IF_NAMED(unset_local);
    RUN_IF_NAMED(frame_after_other_tasks);
    RUN_IF_NAMED(large_frame_after_other_tasks);
    RUN_IF_NAMED(returned_buffer);
    RUN_IF_NAMED(buffer_after_other_buffers);
    RUN_IF_NAMED(race);
    RUN_IF_NAMED(hand_overs);
    weft_runtime_destroy(runtime);
    return status == 0 ? 0 : 2;
}
