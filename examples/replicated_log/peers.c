#include "peers.h"

#include <stdio.h>

#define HEARTBEAT WEFT_MS(50)
#define PATIENCE WEFT_MS(500)

static void queue_call(const struct raft *raft, struct wire *wire, const char *name, uint64_t index)
{
    wire_printf(wire, "%s %" PRIu64 " %u %" PRIu64 " %" PRIu64, name, raft->log.term, raft->id,
                index, log_term_at(&raft->log, index));
}

static void queue_entries(const struct raft *raft, struct wire *wire, uint64_t first)
{
    char lines[LARGEST_BATCH];
    int size = 0;

    for (uint64_t index = first; index <= raft->log.last && size + LONGEST_LINE < LARGEST_BATCH;
         index++) {
        const struct entry *entry = &raft->log.entries[index - 1];

        size +=
            snprintf(lines + size, LONGEST_LINE, "%" PRIu64 " %s\n", entry->term, entry->record);
    }
    queue_call(raft, wire, "entries", first - 1);
    wire_printf(wire, " %" PRIu64 " %d\n%.*s", raft->committed, size, size, size ? lines : "");
}

static async int call_once(struct raft *raft, struct peer *peer, struct wire *wire,
                           const weft_address *address)
{
    try(await(wire_connect(wire, address)));

    uint64_t term = raft->log.term;
    enum role role = raft->role;
    struct reply reply;
    char *line;

    if (role == FOLLOWER)
        return 0;
    if (role == LEADER) {
        queue_entries(raft, wire, peer->next);
    } else {
        queue_call(raft, wire, "vote", raft->log.last);
        wire_printf(wire, "\n");
        try(await(raft_saved(raft))); /* The candidate counts its own vote, so that must last. */
    }
    try(await(wire_send(wire)));
    try(await(wire_receive(wire, &line)));
    if (!take_number(&line, &reply.term) || !take_number(&line, &reply.is_accepted) ||
        !take_number(&line, &reply.index))
        return -EPROTO;
    return raft_on_reply(raft, peer, term, role, reply);
}

static async int await_news(struct raft *raft, const struct peer *peer)
{
    while (!(raft->role == LEADER && peer->next <= raft->log.last) &&
           !(raft->role == CANDIDATE && !peer->has_answered))
        try(await(raft_next_change(raft)));
    return 0;
}

async int keep_calling(struct raft *raft, struct peer *peer, const weft_address *address)
{
    struct wire wire = {0};

    defer
        wire_close(&wire);
    for (;;) {
        int status = await(weft_timeout(HEARTBEAT, await_news(raft, peer)));

        try(weft_cancelled());
        if (status < 0 && raft->role != LEADER)
            continue;
        if (await(weft_timeout(PATIENCE, call_once(raft, peer, &wire, address))) < 0) {
            wire_close(&wire);
            try(await(weft_sleep(HEARTBEAT)));
        }
    }
}
