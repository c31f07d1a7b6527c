/* A program that links jemalloc sees a task's frame appear in arenas that weft has made. */
#include <assert.h>
#include <jemalloc/jemalloc.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>
#include <weft/weft.h>

#define FRAME_SIZE (8 << 20)

static unsigned arena_count(void)
{
    unsigned count;

    assert(mallctl("arenas.narenas", &count, &(size_t){sizeof count}, NULL, 0) == 0);
    return count;
}

static size_t bytes_in_arenas_from(unsigned first)
{
    size_t total = 0, pages;
    char name[64];

    assert(mallctl("epoch", NULL, NULL, &(uint64_t){1}, sizeof(uint64_t)) == 0);
    for (unsigned arena = first; arena < arena_count(); arena++) {
        (void)snprintf(name, sizeof name, "stats.arenas.%u.pactive", arena);
        if (mallctl(name, &pages, &(size_t){sizeof pages}, NULL, 0) == 0)
            total += pages * (size_t)sysconf(_SC_PAGESIZE);
    }
    return total;
}

WEFT_ASYNC(size_t, measure, ((unsigned, first)), (char large[FRAME_SIZE];))
{
    WEFT_BEGIN;
    WEFT_RETURN(bytes_in_arenas_from(self->first));
}

int main(void)
{
    unsigned first = arena_count();
    size_t bytes = 0;

    assert(weft_block_on(NULL, measure(first), &bytes) == 0);
    assert(bytes >= FRAME_SIZE);
    assert(bytes_in_arenas_from(first) == 0);
    return 0;
}
