#include "requests.h"

#include <sys/param.h>

#define PATIENCE_WITH_QUORUM WEFT_SECONDS(2)
#define PATIENCE_WITH_CALLER WEFT_SECONDS(300)

static async int await_commit(struct raft *raft, uint64_t index, uint64_t term)
{
    while (raft->committed < index && raft->log.term == term)
        try(await(raft_next_change(raft)));
    /* Another leader may have committed an entry of its own there. */
    return raft->committed >= index && log_term_at(&raft->log, index) == term ? 0 : -ESTALE;
}

static async int answer_append(struct raft *raft, struct wire *wire, const char *record)
{
    uint64_t index = raft->log.last + 1, term = raft->log.term;

    if (!is_record(record)) {
        wire_printf(wire, "error a record is one line of 1 to %d bytes\n", LONGEST_RECORD);
    } else if (raft->role != LEADER) {
        wire_printf(wire, "leader %u\n", raft->leader);
    } else {
        try(raft_propose(raft, record));
        if (await(weft_timeout(PATIENCE_WITH_QUORUM, await_commit(raft, index, term))) == 0)
            wire_printf(wire, "ok %" PRIu64 "\n", index);
        else
            wire_printf(wire, "unknown\n");
    }
    return 0;
}

static async int answer_read(struct raft *raft, struct wire *wire, char *arguments)
{
    uint64_t from = 1, end = raft->committed;

    if (*arguments && (!take_number(&arguments, &from) || *arguments))
        return -EPROTO;
    for (uint64_t index = MAX(from, 1); index <= end; index++) {
        const char *record = raft->log.entries[index - 1].record;

        if (*record)
            wire_printf(wire, "%" PRIu64 " %s\n", index, record);
        if (wire->queued >= LARGEST_BATCH || index == end)
            try(await(wire_send(wire)));
    }
    wire_printf(wire, "end %" PRIu64 "\n", end);
    return 0;
}

static int answer_status(const struct raft *raft, struct wire *wire)
{
    static const char *const roles[] = {"follower", "candidate", "leader"};

    wire_printf(wire, "%s %" PRIu64 " %" PRIu64 "\n", roles[raft->role], raft->log.term,
                raft->committed);
    return 0;
}

static bool take_call(const struct raft *raft, char **text, struct call *call)
{
    return take_number(text, &call->term) && take_number(text, &call->sender) &&
           take_number(text, &call->index) && take_number(text, &call->index_term) &&
           call->sender >= 1 && call->sender <= NODES && call->sender != raft->id;
}

static async int reply_once_saved(struct raft *raft, struct wire *wire, struct reply reply)
{
    try(await(raft_saved(raft)));
    /* If the term has moved on meanwhile, the caller sees that, and ignores the rest. */
    wire_printf(wire, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", raft->log.term, reply.is_accepted,
                reply.index);
    return 0;
}

static async int answer_vote(struct raft *raft, struct wire *wire, char *arguments)
{
    struct reply reply = {0};
    struct call call;

    if (!take_call(raft, &arguments, &call))
        return -EPROTO;
    try(raft_on_vote(raft, call, &reply));
    return await(reply_once_saved(raft, wire, reply));
}

static async int answer_entries(struct raft *raft, struct wire *wire, char *arguments)
{
    struct reply reply = {0};
    struct call call;
    uint64_t committed, size;
    weft_bytes lines = {0};

    if (!take_call(raft, &arguments, &call) || !take_number(&arguments, &committed) ||
        !take_number(&arguments, &size) || size > LARGEST_BATCH)
        return -EPROTO;
    if (size > 0) {
        if (try(await(weft_stream_read_exact(&wire->input, &lines, size, size))) == 0 ||
            lines.data[size - 1] != '\n')
            return -EPROTO;
        lines.data[size - 1] = '\0';
    }
    try(raft_on_entries(raft, call, committed, lines.data, &reply));
    return await(reply_once_saved(raft, wire, reply));
}

static async int answer(struct raft *raft, struct wire *wire)
{
    char *line;

    try(await(wire_receive(wire, &line)));
    if (take_word(&line, "append"))
        try(await(answer_append(raft, wire, line)));
    else if (take_word(&line, "read"))
        try(await(answer_read(raft, wire, line)));
    else if (take_word(&line, "status"))
        try(answer_status(raft, wire));
    else if (take_word(&line, "vote"))
        try(await(answer_vote(raft, wire, line)));
    else if (take_word(&line, "entries"))
        try(await(answer_entries(raft, wire, line)));
    else
        wire_printf(wire, "error the requests are append RECORD, read [FROM] and status\n");
    return await(wire_send(wire));
}

async void serve_requests(struct raft *raft, weft_socket socket)
{
    struct wire wire;
    int status;

    wire_adopt(&wire, socket);
    defer
        wire_close(&wire);
    do
        status = await(weft_timeout(PATIENCE_WITH_CALLER, answer(raft, &wire)));
    while (status == 0);
    if (status == -EPROTO || status == -EMSGSIZE) {
        wire_printf(&wire, "error the request is %s\n",
                    status == -EPROTO ? "malformed" : "too long");
        await(weft_timeout(PATIENCE_WITH_CALLER, wire_send(&wire)));
    }
}
