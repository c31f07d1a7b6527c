/* Feeding the parser from the connection. It takes nothing past the end of its message. */
#include "read.h"

static int feed(struct http1 *http1, size_t most)
{
    struct wire *wire = http1->transport.wire;
    ssize_t taken = weft__http1_parse(&http1->parser, wire->unparsed.data,
                                      wire->unparsed.length < most ? wire->unparsed.length : most);

    http1->has_input = true;
    if (taken < 0)
        return (int)taken;
    take_input(wire, (size_t)taken);
    return 0;
}

static bool has_unparsed(const struct http1 *http1)
{
    return http1->transport.wire->unparsed.length > 0;
}

int weft__http1_parse_head(struct http1 *http1)
{
    while (!http1->parser.has_head && has_unparsed(http1))
        try(feed(http1, SIZE_MAX));
    return http1->parser.failure ?: http1->parser.has_head;
}

async int weft__http1_receive_head(struct transport *transport)
{
    while (try(weft__http1_parse_head((struct http1 *)transport)) == 0) {
        if (try(AWAIT_INPUT(transport->wire)) == 0)
            return -ECONNRESET;
    }
    return 0;
}

int weft__http1_skip_buffered(struct http1 *http1)
{
    http1->parser.sink = NULL;
    while (!http1->parser.is_complete && has_unparsed(http1))
        try(feed(http1, SIZE_MAX));
    return 0;
}

async ssize_t weft__http1_receive(struct transport *transport, char *data, size_t size)
{
    struct http1 *http1 = (struct http1 *)transport;
    struct http1_parser *parser = &http1->parser;

    parser->sink = data;
    parser->sunk = 0;
    while (!parser->is_complete && parser->sunk < size) {
        if (!has_unparsed(http1)) {
            if (parser->sunk > 0)
                break;
            if (try(AWAIT_INPUT(transport->wire)) == 0)
                return weft__http1_parse_end(parser);
        }
        /* The parser cannot make more body than it is fed, so the sink cannot overflow. */
        try(feed(http1, size - parser->sunk));
    }
    if (!has_unparsed(http1))
        release_input(transport->wire);
    note_progress(http1);
    return (ssize_t)parser->sunk;
}
