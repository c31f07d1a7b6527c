#include "log.h"

#include "text.h"

#include <stdio.h>
#include <sys/param.h>

static void keep_up_to(struct log *log, uint64_t index)
{
    while (log->last > index)
        free(log->entries[--log->last].record);
    log->durable = MIN(log->durable, index);
    log->flushing = MIN(log->flushing, index);
}

/* Stores an entry, and queues `line` unless that is NULL. It does both or neither. */
static int store(struct log *log, uint64_t index, uint64_t term, const char *record,
                 const char *line)
{
    if (index > log->capacity) {
        struct entry *larger = reallocarray(log->entries, index, 2 * sizeof *larger);

        if (!larger)
            return -ENOMEM;
        log->entries = larger;
        log->capacity = 2 * index;
    }

    char *copy = strdup(record);

    if (!copy || (line && wal_queue(&log->wal, line) < 0)) {
        free(copy);
        return -ENOMEM;
    }
    keep_up_to(log, index - 1);
    log->entries[log->last++] = (struct entry){term, copy};
    return 0;
}

static int replay(struct log *log, char *line)
{
    uint64_t index, term;

    if (take_word(&line, "term"))
        return take_number(&line, &log->term) && take_number(&line, &log->vote) ? 0 : WAL_CORRUPT;
    if (!take_word(&line, "entry") || !take_number(&line, &index) || !take_number(&line, &term) ||
        index == 0 || index > log->last + 1 || strlen(line) > LONGEST_RECORD)
        return WAL_CORRUPT;
    return store(log, index, term, line, NULL);
}

async int log_open(struct log *log, const char *directory, unsigned id)
{
    char *lines = NULL;

    defer
        free(lines);
    try(await(wal_open(&log->wal, directory, id, &lines)));
    for (char *rest = lines; rest && *rest;)
        try(replay(log, strsep(&rest, "\n")));
    log->durable = log->last;
    return 0;
}

void log_close(struct log *log)
{
    keep_up_to(log, 0);
    free(log->entries);
    wal_close(&log->wal);
}

int log_set_term(struct log *log, uint64_t term, uint64_t vote)
{
    char line[LONGEST_LINE];

    snprintf(line, sizeof line, "term %" PRIu64 " %" PRIu64 "\n", term, vote);
    try(wal_queue(&log->wal, line));
    log->term = term;
    log->vote = vote;
    return 0;
}

int log_put(struct log *log, uint64_t index, uint64_t term, const char *record)
{
    char line[LONGEST_LINE];

    snprintf(line, sizeof line, "entry %" PRIu64 " %" PRIu64 " %s\n", index, term, record);
    return store(log, index, term, record, line);
}

async int log_flush(struct log *log)
{
    log->flushing = log->last;
    try(await(wal_flush(&log->wal)));
    log->durable = log->flushing;
    return 0;
}
