/* The workloads that spawn a real task for each node of a tree. */
#include "workload.h"

enum {
    SKYNET_CHILDREN = 10,
    LARGEST_BOARD = 14
};

WEFT_ASYNC(uint64_t, skynet, ((uint64_t, first), (uint64_t, leaves)),
           (number_task children[SKYNET_CHILDREN]; uint64_t sum;))
{
    WEFT_BEGIN;
    if (self->leaves == 1)
        WEFT_RETURN(self->first);
    for (uint64_t i = 0, share = self->leaves / SKYNET_CHILDREN; i < SKYNET_CHILDREN; i++)
        must(weft_spawn(skynet(self->first + i * share, share), &self->children[i]));
    WEFT_AWAIT(self->sum, add_results(self->children, SKYNET_CHILDREN));
    WEFT_RETURN(self->sum);
}

WORKLOAD(run_skynet_spawn, skynet(0, run->count))

/* Each mask has a bit for each square of the next row. The last three are those under attack. */
WEFT_ASYNC(uint64_t, queens,
           ((uint64_t, row), (uint64_t, columns), (uint64_t, left), (uint64_t, right)),
           (number_task children[LARGEST_BOARD]; uint64_t count, sum;))
{
    WEFT_BEGIN;
    if (self->columns == self->row)
        WEFT_RETURN(1);
    self->count = 0;
    for (uint64_t safe = self->row & ~(self->columns | self->left | self->right); safe;
         safe &= safe - 1) {
        uint64_t square = safe & -safe;

        must(weft_spawn(queens(self->row, self->columns | square, (self->left | square) << 1,
                               (self->right | square) >> 1),
                        &self->children[self->count++]));
    }
    WEFT_AWAIT(self->sum, add_results(self->children, self->count));
    WEFT_RETURN(self->sum);
}

static uint64_t whole_row(uint64_t size)
{
    if (size > LARGEST_BOARD)
        errx(2, "the largest board is %d", LARGEST_BOARD);
    return ((uint64_t)1 << size) - 1;
}

WORKLOAD(run_nqueens, queens(whole_row(run->count), 0, 0, 0))

/* The root of `size` nodes gives at most a quarter of the others to its first child. */
WEFT_ASYNC(uint64_t, lopsided, ((uint64_t, first), (uint64_t, size)),
           (number_task children[2]; uint64_t count, own, sum;))
{
    WEFT_BEGIN;
    self->own = work(self->first, 1);
    self->count = 0;
    {
        uint64_t few = (self->size - 1) * (1 + self->own % 16) / 64, many = self->size - 1 - few;

        if (few)
            must(weft_spawn(lopsided(self->first + 1, few), &self->children[self->count++]));
        if (many)
            must(weft_spawn(lopsided(self->first + 1 + few, many), &self->children[self->count++]));
    }
    WEFT_AWAIT(self->sum, add_results(self->children, self->count));
    WEFT_RETURN(self->own + self->sum);
}

WORKLOAD(run_lopsided, lopsided(0, run->count))
