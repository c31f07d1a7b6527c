/* The decoder keeps all its state, so its input may be cut anywhere. */
#include "frames.h"

#include <errno.h>

enum {
    FINAL_BIT = 0x80,
    RESERVED_BITS = 0x70,
    OPCODE_BITS = 0x0f,
    MASK_BIT = 0x80,
    LENGTH_BITS = 0x7f,
    LENGTH_IN_2_BYTES = 126,
    LENGTH_IN_8_BYTES = 127,
    MASK_SIZE = 4,
};

/* The ranges are those of RFC 3629, section 4. They rule out overlong forms and surrogates. */
static bool continue_utf8(struct utf8_state *state, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)text[i];

        if (state->missing > 0) {
            if (byte < state->lowest || byte > state->highest)
                return false;
            *state = (struct utf8_state){(uint8_t)(state->missing - 1), 0x80, 0xbf};
        } else if (byte >= 0x80) {
            if (byte < 0xc2 || byte > 0xf4)
                return false;
            state->missing = byte < 0xe0 ? 1 : byte < 0xf0 ? 2 : 3;
            state->lowest = byte == 0xe0 ? 0xa0 : byte == 0xf0 ? 0x90 : 0x80;
            state->highest = byte == 0xed ? 0x9f : byte == 0xf4 ? 0x8f : 0xbf;
        }
    }
    return true;
}

bool weft__websocket_is_utf8(const char *text, size_t length)
{
    struct utf8_state state = {0};

    return continue_utf8(&state, text, length) && state.missing == 0;
}

bool weft__websocket_is_close_code(int code)
{
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
           (code >= 3000 && code <= 4999);
}

int weft__websocket_read_close(const struct frame_decoder *decoder)
{
    const uint8_t *payload = (const uint8_t *)decoder->control;

    if (decoder->control_length == 0)
        return CLOSE_WITHOUT_CODE;
    if (decoder->control_length == 1 ||
        !weft__websocket_is_close_code(payload[0] << 8 | payload[1]))
        return -EPROTO;
    return weft__websocket_is_utf8(decoder->control + 2, decoder->control_length - 2)
               ? payload[0] << 8 | payload[1]
               : -EBADMSG;
}

size_t weft__websocket_write_header(char header[LONGEST_FRAME_HEADER], enum opcode opcode,
                                    uint64_t size)
{
    size_t extra = size < LENGTH_IN_2_BYTES ? 0 : size <= UINT16_MAX ? 2 : 8;

    header[0] = (char)(FINAL_BIT | opcode);
    header[1] = (char)(extra == 0 ? size : extra == 2 ? LENGTH_IN_2_BYTES : LENGTH_IN_8_BYTES);
    for (size_t i = 0; i < extra; i++)
        header[2 + i] = (char)(size >> 8 * (extra - 1 - i));
    return 2 + extra;
}

static enum opcode opcode_of(const struct frame_decoder *decoder)
{
    return (enum opcode)(decoder->header[0] & OPCODE_BITS);
}

static size_t extra_length_bytes(const struct frame_decoder *decoder)
{
    unsigned length = decoder->header[1] & LENGTH_BITS;

    return length == LENGTH_IN_8_BYTES ? 8 : length == LENGTH_IN_2_BYTES ? 2 : 0;
}

/* The first two bytes are judged at once, since a frame with no mask may have no more. */
static bool starts_well(const struct frame_decoder *decoder)
{
    enum opcode opcode = opcode_of(decoder);

    if ((decoder->header[0] & RESERVED_BITS) || !(decoder->header[1] & MASK_BIT))
        return false;
    if (opcode >= OPCODE_CLOSE)
        return opcode <= OPCODE_PONG && (decoder->header[0] & FINAL_BIT) &&
               (decoder->header[1] & LENGTH_BITS) <= LONGEST_CONTROL;
    return opcode <= OPCODE_BINARY &&
           (opcode == OPCODE_CONTINUATION) == (decoder->message_kind != OPCODE_CONTINUATION);
}

static int begin_payload(struct frame_decoder *decoder)
{
    size_t extra = extra_length_bytes(decoder);
    uint64_t size = extra > 0 ? 0 : decoder->header[1] & LENGTH_BITS;

    for (size_t i = 0; i < extra; i++)
        size = size << 8 | decoder->header[2 + i];
    if (size > INT64_MAX)
        return -EPROTO;
    if (opcode_of(decoder) >= OPCODE_CLOSE)
        decoder->control_length = (size_t)size;
    else if (size > decoder->limit - decoder->message.length)
        return -EMSGSIZE;
    else if (opcode_of(decoder) != OPCODE_CONTINUATION)
        decoder->message_kind = opcode_of(decoder);
    decoder->payload_size = size;
    decoder->payload_taken = 0;
    decoder->is_in_payload = true;
    return 0;
}

static int take_header_byte(struct frame_decoder *decoder, char byte)
{
    decoder->header[decoder->header_length++] = (uint8_t)byte;
    if (decoder->header_length == 2 && !starts_well(decoder))
        return -EPROTO;
    if (decoder->header_length < 2 + extra_length_bytes(decoder) + MASK_SIZE)
        return 0;
    return begin_payload(decoder);
}

static int take_payload(struct frame_decoder *decoder, const char *data, size_t size)
{
    const uint8_t *mask = decoder->header + decoder->header_length - MASK_SIZE;
    bool is_control = opcode_of(decoder) >= OPCODE_CLOSE;
    struct text *message = &decoder->message;

    /* Memory is taken as bytes arrive, not as the header promises. */
    if (!is_control && text_reserve(message, size + 1) < 0)
        return -ENOMEM;

    char *plain =
        is_control ? decoder->control + decoder->payload_taken : message->data + message->length;

    for (size_t i = 0; i < size; i++)
        plain[i] = (char)(data[i] ^ mask[(decoder->payload_taken + i) % MASK_SIZE]);
    decoder->payload_taken += size;
    if (is_control)
        return 0;
    plain[size] = '\0';
    message->length += size;
    return decoder->message_kind != OPCODE_TEXT || continue_utf8(&decoder->utf8, plain, size)
               ? 0
               : -EBADMSG;
}

static int end_frame(struct frame_decoder *decoder, enum opcode *complete)
{
    decoder->is_in_payload = false;
    decoder->header_length = 0;
    if (opcode_of(decoder) >= OPCODE_CLOSE) {
        *complete = opcode_of(decoder);
    } else if (decoder->header[0] & FINAL_BIT) {
        *complete = decoder->message_kind;
        decoder->message_kind = OPCODE_CONTINUATION;
        if (decoder->utf8.missing > 0)
            return -EBADMSG;
    }
    return 0;
}

ssize_t weft__websocket_decode(struct frame_decoder *decoder, const char *data, size_t size,
                               enum opcode *complete)
{
    size_t taken = 0;
    int status = 0;

    *complete = OPCODE_NONE;
    while (status == 0 && taken < size && *complete == OPCODE_NONE) {
        if (!decoder->is_in_payload)
            status = take_header_byte(decoder, data[taken++]);
        if (status < 0 || !decoder->is_in_payload)
            continue;

        uint64_t missing = decoder->payload_size - decoder->payload_taken;
        size_t part = missing < size - taken ? (size_t)missing : size - taken;

        status = take_payload(decoder, data + taken, part);
        taken += part;
        if (status == 0 && part == missing)
            status = end_frame(decoder, complete);
    }
    return status ?: (ssize_t)taken;
}
