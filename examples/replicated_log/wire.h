/* The protocol: lines of text over TCP. Each request is answered before the next is read.
 *
 *   append RECORD   ok INDEX      the record is durable on a quorum
 *                   leader ID     it was not taken, so ask that node; 0 if none is known
 *                   unknown       it may or may not come to be in the log
 *   read [FROM]     INDEX RECORD  for each committed record, and then
 *                   end INDEX     how far this node knows the log to be committed
 *   status          ROLE TERM COMMITTED
 *
 * Indices start at 1, and skip one at each election. Any other request gets "error REASON".
 *
 * Nodes send each other Raft's two calls on the same port, which trusts whoever can reach it:
 *
 *   vote TERM ID LAST_INDEX LAST_TERM                         TERM IS_GRANTED 0
 *   entries TERM ID PRIOR_INDEX PRIOR_TERM COMMITTED SIZE     TERM IS_TAKEN INDEX
 *
 * The second is followed by SIZE bytes of "TERM RECORD" lines. Its INDEX is the last at which the
 * logs now agree, or after a refusal the last at which they might. */
#pragma once

#include <weft/plain.h>

#include "text.h"

enum {
    NODES = 3, /* their ids start at 1 */
    LARGEST_BATCH = 8192,
};

struct cluster {
    weft_address addresses[NODES]; /* node 1's is first */
};

/* Zeroed, it is closed. */
struct wire {
    weft_socket socket;
    weft_stream input;
    size_t queued;
    char output[LARGEST_BATCH + LONGEST_LINE];
};

void wire_adopt(struct wire *wire, weft_socket socket);
void wire_close(struct wire *wire);

/* Connects, unless it is connected. */
async int wire_connect(struct wire *wire, const weft_address *address);

/* Queues text for wire_send(). The caller sees to it that there is room. */
void wire_printf(struct wire *wire, const char *format, ...) __attribute__((format(printf, 2, 3)));
async int wire_send(struct wire *wire);

/* Reads a line, which lasts until the next read. Gives -EPIPE at the end of the stream, -EMSGSIZE
 * for a line that is too long, and -EPROTO for one with a zero byte. */
async int wire_receive(struct wire *wire, char **line);
