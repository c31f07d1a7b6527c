/* Parses and queries sets of CPU or node numbers. */
#include "base/cpu_list.h"

#include "base/text.h"

#include <errno.h>

#define WORD_BITS ((int)(8 * sizeof(unsigned long)))

void weft__cpu_list_add(struct weft__cpu_list *list, int id)
{
    if (id >= 0 && id < WEFT__CPU_LIMIT)
        list->words[id / WORD_BITS] |= 1UL << (id % WORD_BITS);
}

void weft__cpu_list_remove(struct weft__cpu_list *list, int id)
{
    if (id >= 0 && id < WEFT__CPU_LIMIT)
        list->words[id / WORD_BITS] &= ~(1UL << (id % WORD_BITS));
}

bool weft__cpu_list_has(const struct weft__cpu_list *list, int id)
{
    return id >= 0 && id < WEFT__CPU_LIMIT && (list->words[id / WORD_BITS] >> (id % WORD_BITS) & 1);
}

unsigned weft__cpu_list_count(const struct weft__cpu_list *list)
{
    unsigned count = 0;

    for (int word = 0; word < WEFT__CPU_LIMIT / WORD_BITS; word++)
        count += (unsigned)__builtin_popcountl(list->words[word]);
    return count;
}

int weft__cpu_list_next(const struct weft__cpu_list *list, int after)
{
    for (int id = after + 1; id < WEFT__CPU_LIMIT; id += WORD_BITS - id % WORD_BITS) {
        unsigned long rest = list->words[id / WORD_BITS] >> (id % WORD_BITS);

        if (rest)
            return id + __builtin_ctzl(rest);
    }
    return -1;
}

static int add_range(struct weft__cpu_list *list, struct weft__text range)
{
    size_t length = range.length;
    struct weft__text low = weft__text_cut(&range, '-');
    struct weft__text high = low.length == length ? low : range;
    uint64_t first, last;

    if (!weft__text_number(low, &first) || !weft__text_number(high, &last) || first > last)
        return -EINVAL;
    if (last >= WEFT__CPU_LIMIT)
        return -ERANGE;
    for (uint64_t id = first; id <= last; id++)
        weft__cpu_list_add(list, (int)id);
    return 0;
}

int weft__cpu_list_parse(struct weft__cpu_list *list, const char *text, size_t length)
{
    struct weft__text rest = {text, length};
    struct weft__text line = weft__text_cut(&rest, '\n');
    int error = 0;

    memset(list, 0, sizeof *list);
    if (rest.length || (line.length && line.data[line.length - 1] == ','))
        return -EINVAL;
    while (line.length && !error)
        error = add_range(list, weft__text_cut(&line, ','));
    if (error)
        memset(list, 0, sizeof *list);
    return error;
}
