/* The table of opcodes. */
#include "io/drivers/posix/opcodes.h"

#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/files.h"
#include "io/drivers/posix/interfaces.h"
#include "io/drivers/posix/metadata.h"
#include "io/drivers/posix/packets.h"
#include "io/drivers/posix/pipes.h"
#include "io/drivers/posix/readiness.h"
#include "io/drivers/posix/signals.h"
#include "io/drivers/posix/sockets.h"
#include "io/drivers/posix/spawn.h"
#include "io/drivers/posix/splice.h"
#include "io/drivers/posix/watcher.h"

enum {
    SMALLEST_SECTOR = 512
};

#define WAITS_FOR(which) .waits = true, .direction = (which)
#define READER WAITS_FOR(WEFT__INPUT), .is_exclusive = true
#define WRITER WAITS_FOR(WEFT__OUTPUT), .is_exclusive = true
#define BY_HANDLE .blocking = WEFT__BLOCKS_BY_HANDLE
#define ON_POOL .blocking = WEFT__ALWAYS_BLOCKS
#define ON_RING .suits_ring = true

const struct weft__opcode_info weft__opcode_table[WEFT__OPCODE_COUNT] = {
    [WEFT__OP_READY] = {weft__attempt_ready, .waits = true, .names_direction = true},
    [WEFT__OP_HANG_UP] = {weft__attempt_hang_up, WAITS_FOR(WEFT__INPUT)},
    [WEFT__OP_RESERVE] = {NULL, .waits = true, .names_direction = true, .is_exclusive = true},
    [WEFT__OP_ACCEPT] = {weft__attempt_accept, WAITS_FOR(WEFT__INPUT)},
    [WEFT__OP_CONNECT] = {weft__attempt_connect, WAITS_FOR(WEFT__OUTPUT)},

    [WEFT__OP_RECEIVE] = {weft__attempt_receive, READER, ON_RING, .progress = WEFT__RECEIVES},
    [WEFT__OP_RECEIVE_POOLED] = {weft__attempt_receive_pooled, READER, ON_RING,
                                 .progress = WEFT__RECEIVES},
    [WEFT__OP_RECEIVE_PARTS] = {weft__attempt_receive_parts, READER},
    [WEFT__OP_RECEIVE_BATCH] = {weft__attempt_receive_batch, READER},
    [WEFT__OP_RECEIVE_PACKETS] = {weft__attempt_receive_packets, READER},
    [WEFT__OP_RECEIVE_DESCRIPTORS] = {weft__attempt_receive_descriptors, READER},

    [WEFT__OP_SEND] = {weft__attempt_send, WRITER, ON_RING},
    [WEFT__OP_SEND_ALL] = {weft__attempt_send, WRITER, ON_RING, .progress = WEFT__MOVES_ALL},
    [WEFT__OP_SEND_BUFFER] = {weft__attempt_send, WRITER, ON_RING, .progress = WEFT__MOVES_ALL},
    [WEFT__OP_SEND_PARTS] = {weft__attempt_send_parts, WRITER, ON_RING,
                             .progress = WEFT__MOVES_PARTS},
    [WEFT__OP_SEND_TO] = {weft__attempt_send_to, WRITER},
    [WEFT__OP_SEND_BATCH] = {weft__attempt_send_batch, WRITER},
    [WEFT__OP_SEND_PACKETS] = {weft__attempt_send_packets, WRITER},
    [WEFT__OP_SEND_DESCRIPTORS] = {weft__attempt_send_descriptors, WRITER},

    /* sendfile does not block on the socket, but it may on the disk. */
    [WEFT__OP_SEND_FILE] = {weft__attempt_send_file, WRITER, ON_POOL},
    [WEFT__OP_COPY_FILE] = {weft__attempt_copy_file, ON_POOL},
    [WEFT__OP_SPLICE_IN] = {weft__attempt_splice_in, READER},
    [WEFT__OP_SPLICE_OUT] = {weft__attempt_splice_out, WRITER},

    /* These never use the io_uring, which does not lock a file's position, and whose write would
     * raise SIGPIPE with nothing to block it. */
    [WEFT__OP_READ] = {weft__attempt_read, READER, BY_HANDLE},
    [WEFT__OP_WRITE] = {weft__attempt_write, WRITER, BY_HANDLE},
    [WEFT__OP_WRITE_ALL] = {weft__attempt_write, WRITER, BY_HANDLE, .progress = WEFT__MOVES_ALL},
    [WEFT__OP_READ_AT] = {weft__attempt_read_at, WAITS_FOR(WEFT__INPUT), BY_HANDLE, ON_RING,
                          .progress = WEFT__READS_TO_END},
    [WEFT__OP_WRITE_AT] = {weft__attempt_write_at, WAITS_FOR(WEFT__OUTPUT), BY_HANDLE, ON_RING,
                           .progress = WEFT__MOVES_PARTS},
    [WEFT__OP_WRITE_DURABLY] = {weft__attempt_write_at, WAITS_FOR(WEFT__OUTPUT), BY_HANDLE, ON_RING,
                                .progress = WEFT__MOVES_PARTS},
    [WEFT__OP_READ_CHANGES] = {weft__attempt_read_changes, READER},
    [WEFT__OP_SIGNAL] = {weft__attempt_signal, WAITS_FOR(WEFT__INPUT)},

    [WEFT__OP_SYNC] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_SYNC_DATA] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_ALLOCATE] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_RENAME] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_LINK] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_SYMLINK] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_UNLINK] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_MAKE_DIRECTORY] = {weft__attempt_metadata, ON_POOL, ON_RING},
    [WEFT__OP_REMOVE_DIRECTORY] = {weft__attempt_metadata, ON_POOL, ON_RING},

    /* io_uring has no request for these, or none that does the whole job: an open also examines the
     * file, and io_uring's stat fills in a different struct. */
    [WEFT__OP_STAT] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_TRUNCATE] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_SET_MODE] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_SET_OWNER] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_SET_TIMES] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_PATH_STAT] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_ACCESS] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_PATH_SET_MODE] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_PATH_SET_OWNER] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_PATH_SET_TIMES] = {weft__attempt_metadata, ON_POOL},
    [WEFT__OP_READ_LINK] = {weft__attempt_path_text, ON_POOL},
    [WEFT__OP_RESOLVE_PATH] = {weft__attempt_path_text, ON_POOL},
    [WEFT__OP_FILE_SYSTEM] = {weft__attempt_file_system, ON_POOL},
    [WEFT__OP_ALIGNMENT] = {weft__attempt_alignment, ON_POOL},
    [WEFT__OP_LIST] = {weft__attempt_list, ON_POOL},
    [WEFT__OP_WATCH] = {weft__attempt_watch, ON_POOL},
    [WEFT__OP_OPEN] = {weft__attempt_open, ON_POOL},
    [WEFT__OP_OPEN_TEMPORARY] = {weft__attempt_temporary, ON_POOL},
    [WEFT__OP_MAKE_TEMPORARY_DIRECTORY] = {weft__attempt_temporary, ON_POOL},
    [WEFT__OP_CLOSE] = {weft__attempt_close, ON_POOL},
    [WEFT__OP_LIST_INTERFACES] = {weft__attempt_list_interfaces, ON_POOL},
    /* A spawn blocks its thread until the program is loaded, and the child inherits that thread's
     * CPU mask. So no worker may make it. */
    [WEFT__OP_SPAWN] = {weft__attempt_spawn, ON_POOL},
};

static enum weft__attempt_outcome apply_error(struct weft__operation *operation, ssize_t error)
{
    /* A connect that must wait gives -EINPROGRESS. Its -EAGAIN means that a Unix listener's backlog
     * is full, and that is final, because no event says when the backlog has room. */
    int would_block = operation->opcode == WEFT__OP_CONNECT ? -EINPROGRESS : -EAGAIN;

    operation->result = error;
    if (error == would_block && weft__request_of(operation)->side)
        return WEFT__OUTCOME_WOULD_BLOCK;
    return error == -EINTR || error == WEFT__ATTEMPT_AGAIN ? WEFT__OUTCOME_RETRY
                                                           : WEFT__OUTCOME_DONE;
}

static enum weft__attempt_outcome apply_received(struct weft__operation *operation, ssize_t length)
{
    operation->result = length;
    if (length > 0 && (size_t)length <= operation->size)
        return WEFT__OUTCOME_DONE;
    if (operation->opcode == WEFT__OP_RECEIVE_POOLED)
        weft_buffer_release(&operation->buffer);
    return length == 0 ? WEFT__OUTCOME_DONE
                       : apply_error(operation, length < 0 ? length : -EMSGSIZE);
}

static enum weft__attempt_outcome apply_moved(struct weft__operation *operation,
                                              enum weft__progress progress, size_t moved)
{
    operation->moved += moved;
    operation->result = (ssize_t)operation->moved;
    if (weft__likely(operation->moved == operation->size))
        return WEFT__OUTCOME_DONE;
    if (progress == WEFT__READS_TO_END) {
        /* A direct read stops at an unaligned count only at the end of the file. The kernel might
         * refuse a further read from that offset, so the operation ends here. */
        if (moved == 0 || (weft__request_of(operation)->traits & WEFT__DIRECT &&
                           operation->moved % SMALLEST_SECTOR))
            return WEFT__OUTCOME_DONE;
    } else if (moved == 0 && (operation->opcode == WEFT__OP_WRITE_AT ||
                              operation->opcode == WEFT__OP_WRITE_DURABLY)) {
        return apply_error(operation, -ENOSPC);
    }
    if (progress != WEFT__MOVES_ALL)
        weft__cursor_advance(&operation->parts, moved);
    return WEFT__OUTCOME_RETRY;
}

enum weft__attempt_outcome weft__apply_result(struct weft__operation *operation, ssize_t result)
{
    enum weft__progress progress = weft__opcode_info_of(operation)->progress;
    enum weft__attempt_outcome outcome;

    if (weft__apply_usual_result(operation, result, &outcome))
        return outcome;
    if (progress == WEFT__RECEIVES)
        return apply_received(operation, result);
    if (weft__unlikely(result < 0))
        return apply_error(operation, result);
    if (progress != WEFT__ONE_ATTEMPT)
        return apply_moved(operation, progress, (size_t)result);
    operation->result = result;
    return WEFT__OUTCOME_DONE;
}
