/* Raft's rules for elections and commits, without snapshots or changes of membership.
 *
 * Nothing here does I/O. All of a node's tasks are pinned to one worker, so they need no lock, but
 * any of this state may change while one of them awaits. */
#pragma once

#include "log.h"
#include "wire.h"

enum role {
    FOLLOWER,
    CANDIDATE,
    LEADER
};

/* What this node knows of another in the present term. */
struct peer {
    bool has_answered, has_granted; /* this candidate's request for its vote */
    uint64_t next;                  /* the first entry that this leader will send it */
    uint64_t matched;               /* it holds this leader's entries durably up to here */
};

struct raft {
    unsigned id;
    struct log log;
    enum role role;
    unsigned leader; /* 0 if none is known */
    uint64_t committed;
    weft_time election_time;
    struct peer peers[NODES]; /* this node's own is unused */
    weft_notify changed;      /* every task waits on this, and then checks its own condition */
};

/* What both of Raft's calls begin with: the sender, and a place in its log. */
struct call {
    uint64_t term, sender, index, index_term;
};

struct reply {
    uint64_t term, is_accepted, index;
};

/* Those that return an int give 0, -ENOMEM, or -EPROTO for a message that breaks the rules. */

void raft_postpone_election(struct raft *raft);
int raft_start_election(struct raft *raft);

/* For the leader: adds an entry at the end. */
int raft_propose(struct raft *raft, const char *record);

/* Commits what a quorum now holds durably, if this node leads. */
void raft_advance(struct raft *raft);

/* These fill `*reply` apart from its term. Send it only after raft_saved(). */
int raft_on_vote(struct raft *raft, struct call call, struct reply *reply);
int raft_on_entries(struct raft *raft, struct call call, uint64_t committed, char *lines,
                    struct reply *reply);

/* Takes a peer's reply to the call that this node made in `term`, when it had `role`. */
int raft_on_reply(struct raft *raft, struct peer *peer, uint64_t term, enum role role,
                  struct reply reply);

/* Awaitable: waits for the first change after the caller's check of its condition. */
#define raft_next_change(raft) \
    weft_notified_since(&(raft)->changed, weft_notify_epoch(&(raft)->changed))

/* Waits until every change so far is durable. */
async int raft_saved(struct raft *raft);
