#include "history.h"

#include <stdio.h>
#include <sys/param.h>
#include <weft/simulation.h>

enum {
    NO_RECORD = -1
}; /* a read skipped the index */

/* A record follows from its number. Some are long enough to span the disk's sectors. */
static void make_record(char record[static LONGEST_LINE], int number)
{
    snprintf(record, LONGEST_LINE, "%d:%0*d", number, number % 16 ? 8 : number % 900, number);
}

static int show(struct history *history, uint64_t index, int number, unsigned id)
{
    if (index >= LONGEST_HISTORY)
        return weft_sweep_fail("node %u showed the unlikely index %" PRIu64, id, index);
    if (history->shown[index] && history->shown[index] != number)
        return weft_sweep_fail("a record was lost: index %" PRIu64 " held %d, but node %u shows %d",
                               index, history->shown[index], id, number);
    history->shown[index] = number;
    history->last = MAX(history->last, index);
    return 0;
}

async int history_append(struct history *history, struct client *client)
{
    char record[LONGEST_LINE];
    int number = ++history->records;

    make_record(record, number);

    int64_t index = try(await(client_append(client, record)));

    history->acknowledged++;
    return show(history, index, number, client->place + 1);
}

async int64_t history_read(struct history *history, const struct cluster *cluster, unsigned id)
{
    struct wire wire = {0};

    defer
        wire_close(&wire);
    try(await(client_start_reading(&wire, &cluster->addresses[id - 1])));
    for (uint64_t next = 1, index;; next++) {
        char *record, expected[LONGEST_LINE];
        int status = await(client_read_next(&wire, &index, &record));

        if (status == -EPROTO || (status > 0 && index < next))
            return weft_sweep_fail("node %u sent a garbled log", id);
        for (bool is_end = try(status) == 0; next < index + is_end; next++)
            try(show(history, next, NO_RECORD, id));
        if (status == 0)
            return (int64_t)index;

        int number = atoi(record);

        make_record(expected, number);
        if (number < 1 || number > history->records || strcmp(record, expected) != 0)
            return weft_sweep_fail("node %u sent a garbled record: %.60s", id, record);
        try(show(history, index, number, id));
    }
}
