/* A worker's deques, on tiny rings at first, so that they wrap, grow and are freed. */
#include "executor/queue.h"
#include "checker/model.h"

#include <criterion/criterion.h>

#define ITEMS 4

static struct weft__queue queue;
static struct weft__ring_space space;
static struct weft__heap heap;
static struct weft__task items[ITEMS];
static unsigned pushed, takes[ITEMS];

static void reset(size_t capacity)
{
    weft__queue_init(&queue, &space);
    queue.first_ring->capacity = capacity;
    memset(queue.first_ring->slots, 0, capacity * sizeof(void *));
    memset(takes, 0, sizeof takes);
    pushed = 0;
}

static void push(void)
{
    weft__note_write(&takes[pushed]);
    MODEL_ASSERT(weft__queue_push(&queue, &heap, &items[pushed++]) > 0);
}

static bool take(struct weft__task *item)
{
    if (item) {
        weft__note_write(&takes[item - items]);
        takes[item - items]++;
    }
    return item;
}

static void steal(size_t most)
{
    void *stolen[ITEMS];

    for (size_t i = weft__deque_steal(&queue.deque, stolen, most); i-- > 0;)
        MODEL_ASSERT(take(stolen[i]));
}

static void steal_one(void *unused)
{
    (void)unused;
    steal(1);
}

static void steal_twice(void *unused)
{
    steal_one(unused);
    steal_one(unused);
}

static void steal_a_batch(void *unused)
{
    (void)unused;
    steal(2);
}

static void check_each_was_taken_once(void)
{
    model_join_all();
    while (take(weft__deque_shift(&queue.deque))) {
    }
    for (unsigned i = 0; i < pushed; i++)
        MODEL_ASSERT(takes[i] == 1);

    struct weft__deque_ring *ring = weft__deque_replace(&queue.deque, queue.first_ring);
    if (ring != queue.first_ring)
        weft__heap_free(&heap, ring);
    weft__queue_shrink(&queue, &heap, true);
}

static void push_two_and_pop_two(void)
{
    push();
    push();
    take(weft__deque_pop(&queue.deque));
    take(weft__deque_pop(&queue.deque));
    check_each_was_taken_once();
}

static void pops_race_with_one_thief(void)
{
    reset(2);
    model_spawn(steal_twice, NULL);
    push_two_and_pop_two();
}

static void pops_race_with_two_thieves(void)
{
    reset(2);
    model_spawn(steal_one, NULL);
    model_spawn(steal_one, NULL);
    push_two_and_pop_two();
}

static void shifts_and_reused_slots_race_with_a_batch(void)
{
    reset(2);
    model_spawn(steal_a_batch, NULL);
    push();
    push();
    take(weft__deque_shift(&queue.deque));
    push();
    push();
    check_each_was_taken_once();
}

static void ring_is_freed_only_once_thieves_have_left(void)
{
    reset(1);
    model_spawn(steal_twice, NULL);
    while (pushed < ITEMS)
        push();
    check_each_was_taken_once();
}

static const struct model models[] = {
    MODEL(pops_race_with_one_thief),
    MODEL(shifts_and_reused_slots_race_with_a_batch),
    MODEL(ring_is_freed_only_once_thieves_have_left),
    MODEL(pops_race_with_two_thieves),
    {0},
};

static const char older_wording[] = "C11 orders a fence only against seq_cst operations. The "
                                    "checker follows C++20, where the fences are enough.";
static const char load_buffering[] =
    "It keeps a thief's read of a slot from seeing the next write to it. That is load buffering, "
    "which the checker does not explore.";

static const struct model_survivor survivors[] = {
    {"weft__deque_steal: load &deque->top ACQUIRE to RELAXED",
     "Unneeded: the fence after it acquires too. It is kept as the algorithm was published."},
    {"weft__deque_steal: cas &deque->top SEQ_CST to ACQ_REL", older_wording},
    {"weft__deque_pop: cas &deque->top SEQ_CST to ACQ_REL", older_wording},
    {"weft__deque_push: load &deque->top ACQUIRE to RELAXED", load_buffering},
    {"weft__deque_replace: load &deque->top ACQUIRE to RELAXED", load_buffering},
    {0},
};

Test(queue, gives_each_task_to_one_taker)
{
    cr_assert(model_verify(&(struct model_mutation){"base/deque.", models, survivors}));
}
