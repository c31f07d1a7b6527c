/* The player takes one step at a time, on the test's own thread, and waits for all its effects. */
#include "io/differential/play.h"

#include "io/differential/slot.h"

#include <poll.h>
#include <unistd.h>

struct player {
    weft_runtime *runtime;
    enum fault fault;
    struct slot slots[SLOTS];
    int leaked[STEPS], leaked_count;
};

#define BEGIN(player, step, call)                                                    \
    ({                                                                               \
        running begun;                                                               \
        CHECK_EQ(weft_spawn_to((player)->runtime, (step)->worker, call, &begun), 0); \
        begun;                                                                       \
    })

#define RUN_ON_WORKER(player, step, call)                                            \
    do {                                                                             \
        WEFT_HANDLE(void) begun;                                                     \
        CHECK_EQ(weft_spawn_to((player)->runtime, (step)->worker, call, &begun), 0); \
        CHECK_EQ(weft_join_wait(&begun, NULL, PATIENCE), 0);                         \
    } while (0)

static struct result finish(running *task)
{
    struct result result;

    if (weft_join_wait(task, &result, PATIENCE) == 0)
        return result;
    weft_cancel(*task);
    CHECK_EQ(weft_join_wait(task, NULL, PATIENCE), 0);
    return (struct result){.value = HUNG};
}

static void clear_slot(struct slot *slot)
{
    weft_io_close(slot->io);
    if (slot->reader)
        CHECK_EQ(finish(&slot->reader).value, -ECANCELED);
    close_descriptor(&slot->peer);
    close_descriptor(&slot->duplicate);
}

static struct result read_at_once(struct player *player, struct slot *slot, const struct step *step)
{
    weft_time limit = time_to_answer(slot->kind);
    running task =
        BEGIN(player, step, weft_timeout(limit, read_inside(slot->kind, slot->io, *step)));
    struct result result = finish(&task);

    if (player->fault == READS_AHEAD && result.value > 0)
        read_outside(slot->kind, weft_io_descriptor(slot->io), &(struct step){.size = 1});
    return result;
}

static struct result start_read(struct player *player, struct slot *slot, const struct step *step)
{
    int descriptor = weft_io_descriptor(slot->io);

    if (slot->reader)
        return SKIPPED_RESULT;

    bool has_to_wait = descriptor >= 0 && slot->kind != PIPE_WRITER &&
                       !(events_now(descriptor) & (POLLIN | POLLHUP | POLLERR));
    slot->reader = BEGIN(player, step, read_inside(slot->kind, slot->io, *step));
    if (!has_to_wait)
        return finish(&slot->reader);
    RUN_ON_WORKER(player, step, settle());
    return (struct result){.value = WAITING};
}

static struct result exchange(struct player *player, struct slot *slot, const struct step *step)
{
    struct step message = *step;
    struct result last = SKIPPED_RESULT;

    if (!slot->is_intact || slot->reader || slot->kind == PIPE_WRITER)
        return SKIPPED_RESULT;
    for (int round = 0; round < 12 && last.value != HUNG; round++) {
        message.size = 1 + (step->size + (size_t)round) % 20;
        CHECK(write_as_peer(slot, &message).value > 0);
        /* TCP may hold the message back, and a read would then take only older, unread bytes. */
        await_delivery(slot);

        running task = BEGIN(player, step, read_inside(slot->kind, slot->io, message));
        uint32_t earlier = last.digest;
        last = finish(&task);
        last.digest ^= earlier * 3;
    }
    return last;
}

/* Reads what the peer has, and checks it against the sample if `position` is not NULL. */
static void drain_peer(const struct slot *slot, size_t *position, bool *is_right)
{
    char data[65536];

    for (ssize_t length; (length = read(slot->peer, data, sizeof data)) > 0;) {
        if (position) {
            *is_right &= is_sample(data, (size_t)length, *position);
            *position += (size_t)length;
        }
    }
}

/* How far a cancelled flood gets is up to the driver. So the digest says only whether the peer got
 * the right bytes, and exactly as many as the call reported. */
static struct result play_flood(struct player *player, struct slot *slot, const struct step *step)
{
    struct pollfd peer = {slot->peer, POLLIN, 0};
    size_t sent = 0, received = 0;
    bool is_right = true;

    if (!slot->is_intact || !(is_connection(slot) || slot->kind == PIPE_WRITER))
        return SKIPPED_RESULT;
    drain_peer(slot, NULL, NULL);

    running task = BEGIN(player, step, flood(slot->io, *step, &sent));
    CHECK_EQ(poll(&peer, 1, PATIENCE / WEFT_MS(1)), 1);
    if (step->variant % 2) {
        weft_cancel(task);
    } else {
        while (received < FLOOD_SIZE && poll(&peer, 1, PATIENCE / WEFT_MS(1)) == 1)
            drain_peer(slot, &received, &is_right);
    }

    struct result result = finish(&task);
    while (received < sent && poll(&peer, 1, PATIENCE / WEFT_MS(1)) == 1)
        drain_peer(slot, &received, &is_right);
    result.digest = is_right && received == sent;
    return result;
}

static struct result close_slot(struct player *player, struct slot *slot, const struct step *step)
{
    int descriptor = weft_io_descriptor(slot->io);

    slot->is_intact = false;
    if (player->fault == CLOSES_LATE && descriptor >= 0)
        player->leaked[player->leaked_count++] = dup(descriptor);
    if (player->fault == SHUTS_DOWN_ON_CLOSE)
        shutdown(descriptor, SHUT_RDWR);
    if (step->variant % 3 == 0)
        return (struct result){.value = weft_io_close(slot->io)};

    running task = BEGIN(player, step, act_inside(slot->io, *step));
    return finish(&task);
}

static struct result adopt_duplicate(struct slot *slot)
{
    weft_socket socket = {0};
    weft_pipe pipe = {0};
    weft_file file = {0};
    int status;

    if (slot->duplicate < 0 || weft_io_descriptor(slot->io) >= 0)
        return SKIPPED_RESULT;
    if (slot->kind == PIPE_READER || slot->kind == PIPE_WRITER)
        status = weft_pipe_open(&pipe, slot->duplicate);
    else if (slot->kind == REGULAR_FILE)
        status = weft_file_adopt(&file, dup(slot->duplicate));
    else
        status = weft_socket_adopt(&socket, dup(slot->duplicate));
    slot->io = pipe.io.id ? pipe.io : file.io.id ? file.io : socket.io;
    return (struct result){.value = status};
}

static struct result play_inside(struct player *player, struct slot *slot, const struct step *step)
{
    running task;

    switch (step->action) {
    case OPEN:
        clear_slot(slot);
        RUN_ON_WORKER(player, step, open_slot(slot, *step));
        return (struct result){0};
    case CLOSE:
        return close_slot(player, slot, step);
    case READ:
        return read_at_once(player, slot, step);
    case START_READ:
        return start_read(player, slot, step);
    case CANCEL_READ:
        weft_cancel(slot->reader);
        return slot->reader ? (struct result){0} : SKIPPED_RESULT;
    case EXCHANGE:
        return exchange(player, slot, step);
    case FLOOD:
        return play_flood(player, slot, step);
    case ADOPT_DUPLICATE:
        return adopt_duplicate(slot);
    case SHUT_DOWN:
        if (!is_connection(slot))
            return SKIPPED_RESULT;
        slot->is_intact = false;
        break;
    default:
        break;
    }
    task = BEGIN(player, step, act_inside(slot->io, *step));
    return finish(&task);
}

/* Says whether a step with this result must end a read that was waiting. */
static bool ends_read(const struct slot *slot, const struct step *step, long result)
{
    switch (step->action) {
    case CLOSE:
    case CANCEL_READ:
        return true;
    case PEER_WRITE:
        return result > 0;
    case PEER_SHUT_DOWN:
    case PEER_CLOSE:
        return result == 0 && slot->kind != UDP;
    case SHUT_DOWN:
        return result == 0 && step->variant % 3 != 0;
    case WRITE: /* The datagram is refused, and the reader hears of it. */
        return result > 0 && slot->kind == UDP && slot->peer < 0;
    default:
        return false;
    }
}

static struct sight play_step(struct player *player, const struct step *step)
{
    struct slot *slot = &player->slots[step->slot];
    struct sight sight = {.woken = SKIPPED_RESULT};

    sight.own =
        step->action < PEER_READ ? play_inside(player, slot, step) : play_outside(slot, step);
    if (slot->reader && (ends_read(slot, step, sight.own.value) || weft_is_finished(slot->reader)))
        sight.woken = finish(&slot->reader);
    await_delivery(slot);
    look_from_outside(slot, &sight);
    return sight;
}

void play(const struct sequence *sequence, weft_backend backend, enum fault fault,
          struct sight sights[STEPS])
{
    struct player player = {START_RUNTIME(.workers = WORKERS, .backend = backend), .fault = fault};

    for (int i = 0; i < SLOTS; i++)
        player.slots[i] = EMPTY_SLOT;
    for (int i = 0; i < STEPS && (i == 0 || !has_hung(&sights[i - 1])); i++)
        sights[i] = play_step(&player, &sequence->steps[i]);
    for (int i = 0; i < SLOTS; i++)
        clear_slot(&player.slots[i]);
    while (player.leaked_count > 0)
        close(player.leaked[--player.leaked_count]);
    stop_runtime(player.runtime);
}
