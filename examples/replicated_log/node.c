#include "node.h"

#include "peers.h"
#include "requests.h"

#define PAUSE_AFTER_REFUSAL WEFT_MS(50)

/* This is the group commit: one sync covers all that came during the one before. An error stops the
 * node, since its memory is then ahead of its disk for good. */
static async int keep_flushing(struct raft *raft)
{
    for (;;) {
        while (raft->log.wal.saved == raft->log.wal.queued)
            try(await(raft_next_change(raft)));
        try(await(log_flush(&raft->log)));
        raft_advance(raft);
    }
}

static async int keep_electing(struct raft *raft)
{
    for (;;) {
        raft_postpone_election(raft);
        while (weft_now() < raft->election_time)
            try(await(weft_sleep_until(raft->election_time)));
        if (raft->role != LEADER)
            try(raft_start_election(raft));
    }
}

static async int keep_accepting(struct raft *raft, weft_socket listener)
{
    WEFT_SCOPE(void) connections;

    WEFT_SCOPE_OPEN(connections, .pinned = true, .cancel_on_exit = true);
    for (;;) {
        weft_socket socket = {0};

        if (await(weft_accept(listener, &socket)) < 0 ||
            weft_scope_spawn(connections, serve_requests(raft, socket)) < 0) {
            weft_close(socket);
            try(await(weft_sleep(PAUSE_AFTER_REFUSAL)));
        }
    }
}

async int node_run(const struct cluster *cluster, unsigned id, const char *directory,
                   weft_socket listener)
{
    struct raft raft = {.id = id};
    WEFT_SCOPE(void) tasks;

    defer
        log_close(&raft.log);
    try(await(log_open(&raft.log, directory, id)));

    WEFT_SCOPE_OPEN(tasks, .pinned = true, .cancel_on_error = true, .cancel_on_exit = true);
    try(weft_scope_spawn(tasks, keep_flushing(&raft)));
    try(weft_scope_spawn(tasks, keep_electing(&raft)));
    try(weft_scope_spawn(tasks, keep_accepting(&raft, listener)));
    for (unsigned i = 0; i < NODES; i++) {
        if (i + 1 != id)
            try(weft_scope_spawn(tasks,
                                 keep_calling(&raft, &raft.peers[i], &cluster->addresses[i])));
    }
    return await(weft_scope_join(tasks));
}
