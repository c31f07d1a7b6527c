/* However the bytes are cut, they give the same messages and the same error. Messages keep to the
 * limit, and text is accepted exactly if a decoder of code points accepts it. */
#include "target.h"

#include "http/websocket/frames.h"

#include <errno.h>

/* An input is this, and then the stream. */
struct header {
    uint8_t limit, step;
};

static bool is_utf8(const char *text, size_t length)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};

    for (size_t i = 0; i < length;) {
        uint32_t point = (uint8_t)text[i++], count = 0;

        while (count < 8 && (point & 0x80U >> count))
            count++;
        if (count == 1 || count > 4)
            return false;
        point &= 0x7fU >> count;
        for (uint32_t k = 1; k < count; k++, i++) {
            if (i == length || (text[i] & 0xc0) != 0x80)
                return false;
            point = point << 6 | (text[i] & 0x3f);
        }
        if (point < least[count] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
            return false;
    }
    return true;
}

static void record(struct text *log, enum opcode opcode, const char *data, size_t size)
{
    HOLDS(text_append(log, &opcode, sizeof opcode) == 0);
    HOLDS(text_append(log, &size, sizeof size) == 0);
    HOLDS(text_append(log, data, size) == 0);
}

static void take_event(struct frame_decoder *decoder, enum opcode opcode, struct text *log)
{
    struct text *message = &decoder->message;

    if (opcode == OPCODE_TEXT || opcode == OPCODE_BINARY) {
        HOLDS(message->data[message->length] == '\0');
        HOLDS(opcode == OPCODE_BINARY || is_utf8(message->data, message->length));
        record(log, opcode, message->data, message->length);
        text_free(message);
        return;
    }
    HOLDS(opcode >= OPCODE_CLOSE && opcode <= OPCODE_PONG);
    HOLDS(decoder->control_length <= LONGEST_CONTROL);
    record(log, opcode, decoder->control, decoder->control_length);

    int code = opcode == OPCODE_CLOSE ? weft__websocket_read_close(decoder) : -1;

    if (code >= 0 && decoder->control_length > 0) {
        HOLDS(code >= 1000 && code < 5000 && code != 1005 && code != 1006 && code != 1015);
        HOLDS(is_utf8(decoder->control + 2, decoder->control_length - 2));
    }
}

/* Gives 0 or the error, and logs each message and control frame before that. */
static int decode(const char *data, size_t size, size_t step, uint64_t limit, struct text *log)
{
    struct frame_decoder decoder = {.limit = limit};
    ssize_t taken = 0;

    for (size_t at = 0; at < size; at += (size_t)taken) {
        size_t piece = size - at < step ? size - at : step;
        enum opcode complete;

        taken = weft__websocket_decode(&decoder, data + at, piece, &complete);
        HOLDS(decoder.message.length <= limit);
        if (taken < 0)
            break;
        HOLDS(taken > 0 && (size_t)taken <= piece);
        HOLDS(complete != OPCODE_NONE || (size_t)taken == piece);
        if (complete != OPCODE_NONE)
            take_event(&decoder, complete, log);
    }
    text_free(&decoder.message);
    HOLDS(taken >= 0 || taken == -EPROTO || taken == -EMSGSIZE || taken == -EBADMSG);
    return taken < 0 ? (int)taken : 0;
}

static void check_same_and_free(struct text *log, struct text *other)
{
    HOLDS(log->length == other->length);
    HOLDS(log->length == 0 || memcmp(log->data, other->data, log->length) == 0);
    text_free(log);
    text_free(other);
}

/* Sends the bytes as one text message, as a client would. */
static void check_as_text(const char *data, size_t size, struct header header)
{
    static const char mask[] = {0x12, 0x34, 0x56, 0x78};
    char *frame = malloc(LONGEST_FRAME_HEADER + size);
    size_t length = weft__websocket_write_header(frame, OPCODE_TEXT, size);
    int expected = size > header.limit ? -EMSGSIZE : is_utf8(data, size) ? 0 : -EBADMSG;
    struct text sent = {0}, received = {0};

    frame[1] |= (char)0x80;
    memcpy(frame + length, mask, sizeof mask);
    length += sizeof mask;
    for (size_t i = 0; i < size; i++)
        frame[length++] = (char)(data[i] ^ mask[i % sizeof mask]);
    HOLDS(decode(frame, length, 1U + header.step, header.limit, &received) == expected);
    if (expected == 0)
        record(&sent, OPCODE_TEXT, data, size);
    check_same_and_free(&sent, &received);
    free(frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct header header;
    struct text whole = {0}, cut = {0};

    if (size < sizeof header)
        return 0;
    memcpy(&header, data, sizeof header);

    const char *stream = (const char *)data + sizeof header;

    size -= sizeof header;
    HOLDS(decode(stream, size, SIZE_MAX, header.limit, &whole) ==
          decode(stream, size, 1U + header.step % 16, header.limit, &cut));
    check_same_and_free(&whole, &cut);
    HOLDS(weft__websocket_is_utf8(stream, size) == is_utf8(stream, size));
    check_as_text(stream, size, header);
    return 0;
}
