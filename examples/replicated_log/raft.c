#include "raft.h"

#include <sys/param.h>

enum {
    QUORUM = NODES / 2 + 1
};

#define ELECTION_TIMEOUT WEFT_MS(250)

void raft_postpone_election(struct raft *raft)
{
    raft->election_time = weft_after(ELECTION_TIMEOUT + weft_random_below(ELECTION_TIMEOUT));
}

static int enter_term(struct raft *raft, uint64_t term, enum role role)
{
    try(log_set_term(&raft->log, term, role == CANDIDATE ? raft->id : 0));
    raft->role = role;
    raft->leader = 0;
    for (int i = 0; i < NODES; i++)
        raft->peers[i] = (struct peer){.next = raft->log.last + 1};
    weft_notify_all(&raft->changed);
    return 0;
}

static int follow_if_newer(struct raft *raft, uint64_t term)
{
    return term > raft->log.term ? enter_term(raft, term, FOLLOWER) : 0;
}

int raft_start_election(struct raft *raft)
{
    return enter_term(raft, raft->log.term + 1, CANDIDATE);
}

int raft_propose(struct raft *raft, const char *record)
{
    try(log_put(&raft->log, raft->log.last + 1, raft->log.term, record));
    weft_notify_all(&raft->changed);
    return 0;
}

static bool is_on_quorum(const struct raft *raft, uint64_t index)
{
    int copies = raft->log.durable >= index;

    for (int i = 0; i < NODES; i++)
        copies += raft->peers[i].matched >= index;
    return copies >= QUORUM;
}

void raft_advance(struct raft *raft)
{
    /* A later leader may still replace an older term's entry that is on a quorum. So this one
     * counts copies only of its own entries, which commit all those before them. */
    for (uint64_t index = raft->log.last; raft->role == LEADER && index > raft->committed &&
                                          log_term_at(&raft->log, index) == raft->log.term;
         index--) {
        if (is_on_quorum(raft, index))
            raft->committed = index;
    }
    weft_notify_all(&raft->changed);
}

int raft_on_vote(struct raft *raft, struct call call, struct reply *reply)
{
    struct log *log = &raft->log;
    uint64_t last_term = log_term_at(log, log->last);
    bool is_up_to_date =
        call.index_term != last_term ? call.index_term > last_term : call.index >= log->last;

    try(follow_if_newer(raft, call.term));
    if (call.term < log->term || !is_up_to_date || (log->vote && log->vote != call.sender))
        return 0;
    try(log_set_term(log, call.term, call.sender));
    raft_postpone_election(raft);
    reply->is_accepted = true;
    return 0;
}

/* Gives the index before the run of one term's entries that holds `index`, so that a leader needs
 * one round trip for each term that differs, and not for each entry. */
static uint64_t before_term_of(const struct raft *raft, uint64_t index)
{
    uint64_t term = log_term_at(&raft->log, index);

    while (index > raft->committed && log_term_at(&raft->log, index) == term)
        index--;
    return index;
}

int raft_on_entries(struct raft *raft, struct call call, uint64_t committed, char *lines,
                    struct reply *reply)
{
    struct log *log = &raft->log;
    uint64_t index = call.index, term;

    try(follow_if_newer(raft, call.term));
    if (call.term < log->term)
        return 0;
    if (raft->role == LEADER)
        return -EPROTO;
    raft->role = FOLLOWER;
    raft->leader = call.sender;
    raft_postpone_election(raft);
    if (index > log->last || log_term_at(log, index) != call.index_term) {
        reply->index = index > log->last ? log->last : before_term_of(raft, index);
        return 0;
    }
    while (lines && *lines) {
        char *line = strsep(&lines, "\n");

        if (!take_number(&line, &term) || term == 0 || strlen(line) > LONGEST_RECORD)
            return -EPROTO;
        /* A call that comes late or twice must not cut off the entries after its own. */
        if (log_term_at(log, ++index) != term)
            try(index > raft->committed ? log_put(log, index, term, line) : -EPROTO);
    }
    raft->committed = MAX(raft->committed, MIN(committed, index));
    *reply = (struct reply){.is_accepted = true, .index = index};
    return 0;
}

static int count_votes(struct raft *raft)
{
    int votes = 1;

    for (int i = 0; i < NODES; i++)
        votes += raft->peers[i].has_granted;
    if (votes < QUORUM)
        return 0;
    /* An empty entry commits what earlier leaders left, without waiting for a client. */
    try(raft_propose(raft, ""));
    raft->role = LEADER;
    raft->leader = raft->id;
    return 0;
}

int raft_on_reply(struct raft *raft, struct peer *peer, uint64_t term, enum role role,
                  struct reply reply)
{
    try(follow_if_newer(raft, reply.term));
    if (term != raft->log.term || role != raft->role)
        return 0;
    if (role == CANDIDATE) {
        peer->has_answered = true;
        peer->has_granted = reply.is_accepted;
        return count_votes(raft);
    }
    if (reply.index > raft->log.last || (!reply.is_accepted && reply.index + 1 >= peer->next))
        return -EPROTO;
    peer->next = reply.index + 1;
    if (reply.is_accepted) {
        peer->matched = reply.index;
        raft_advance(raft);
    }
    return 0;
}

async int raft_saved(struct raft *raft)
{
    uint64_t queued = raft->log.wal.queued;

    if (raft->log.wal.saved < queued)
        weft_notify_all(&raft->changed); /* This wakes the task that flushes. */
    while (raft->log.wal.saved < queued)
        try(await(raft_next_change(raft)));
    return 0;
}
