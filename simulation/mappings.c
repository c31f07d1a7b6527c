/* A runtime asks only for slabs and large blocks, so the list stays short. */
#include "simulation/mappings.h"

#include "base/memory/poison.h"
#include "base/pages.h"

#include <stdlib.h>

struct mapping {
    void *memory;
    size_t size;
};

struct mappings {
    weft_allocator user;
    struct mapping *list;
    size_t count, capacity;
    bool is_closed;
};

static void *allocate(void *context, size_t size, size_t alignment)
{
    struct mappings *mappings = context;
    const weft_allocator *user = &mappings->user;

    if (mappings->count == mappings->capacity) {
        size_t capacity = 2 * mappings->capacity + 32;
        struct mapping *larger = reallocarray(mappings->list, capacity, sizeof *larger);

        if (!larger)
            return NULL;
        mappings->list = larger;
        mappings->capacity = capacity;
    }

    void *memory = user->allocate ? user->allocate(user->context, size, alignment)
                                  : weft__pages_map_aligned(size, alignment);
    if (memory)
        mappings->list[mappings->count++] = (struct mapping){memory, size};
    return memory;
}

static void give_back(const struct mappings *mappings, struct mapping mapping)
{
    if (mappings->user.allocate)
        mappings->user.release(mappings->user.context, mapping.memory, mapping.size);
    else
        weft__pages_unmap(mapping.memory, mapping.size);
}

void weft__mappings_abandon(struct mappings *mappings)
{
    for (size_t i = 0; i < mappings->count; i++) {
        weft__unpoison(mappings->list[i].memory, mappings->list[i].size);
        give_back(mappings, mappings->list[i]);
    }
    free(mappings->list);
    free(mappings);
}

void weft__mappings_close(struct mappings *mappings)
{
    mappings->is_closed = true;
    if (mappings->count == 0)
        weft__mappings_abandon(mappings);
}

static void release(void *context, void *memory, size_t size)
{
    struct mappings *mappings = context;
    size_t place = mappings->count - 1;

    while (mappings->list[place].memory != memory)
        place--;
    mappings->list[place] = mappings->list[--mappings->count];
    give_back(mappings, (struct mapping){memory, size});
    if (mappings->is_closed)
        weft__mappings_close(mappings);
}

struct mappings *weft__mappings_create(weft_allocator *allocator)
{
    struct mappings *mappings = malloc(sizeof *mappings);

    if (mappings) {
        *mappings = (struct mappings){.user = *allocator};
        *allocator = (weft_allocator){allocate, release, mappings};
    }
    return mappings;
}
