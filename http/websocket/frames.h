/* WebSocket's frames (RFC 6455, section 5), as a server reads and writes them. It does no I/O. */
#pragma once

#include "http/message/text.h"

#include <stdint.h>
#include <sys/types.h>

enum opcode {
    OPCODE_CONTINUATION = 0,
    OPCODE_TEXT = 1,
    OPCODE_BINARY = 2,
    OPCODE_CLOSE = 8,
    OPCODE_PING = 9,
    OPCODE_PONG = 10,
    OPCODE_NONE = 16,
};

enum {
    LONGEST_FRAME_HEADER = 14,
    LONGEST_CONTROL = 125,
    CLOSE_WITHOUT_CODE = 1005,
};

/* How far a text is into a character of UTF-8. Zero is between characters. */
struct utf8_state {
    uint8_t missing;         /* bytes */
    uint8_t lowest, highest; /* of the next byte */
};

/* Zero it, and set `limit`. */
struct frame_decoder {
    uint64_t limit;

    uint8_t header[LONGEST_FRAME_HEADER];
    size_t header_length;
    bool is_in_payload;
    uint64_t payload_size, payload_taken;

    enum opcode message_kind; /* OPCODE_CONTINUATION between messages */
    struct text message;      /* A whole one is followed by a zero byte. */
    struct utf8_state utf8;

    char control[LONGEST_CONTROL];
    size_t control_length;
};

/* Takes bytes up to the end of a message or a control frame, and gives how many. `*complete` is its
 * opcode, or OPCODE_NONE if more is needed. The user empties `message` after it has had one.
 *
 * Gives -EPROTO, -EMSGSIZE, -EBADMSG or -ENOMEM, after which the decoder is only good to free. */
ssize_t weft__websocket_decode(struct frame_decoder *decoder, const char *data, size_t size,
                               enum opcode *complete);

/* Gives the code of the closing frame in `control`, or -EPROTO or -EBADMSG. */
int weft__websocket_read_close(const struct frame_decoder *decoder);

/* Writes the header of a whole, unmasked frame, and gives its length. */
size_t weft__websocket_write_header(char header[LONGEST_FRAME_HEADER], enum opcode opcode,
                                    uint64_t size);

bool weft__websocket_is_utf8(const char *text, size_t length);
bool weft__websocket_is_close_code(int code);
