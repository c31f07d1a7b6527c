/* Judging a request to open a WebSocket. */
#include "handshake.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

enum {
    KEY_LENGTH = 24,
    ANSWER_LENGTH = 28,
};

static bool is_key(const char *key)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    return key && strspn(key, digits) == KEY_LENGTH - 2 && strcmp(key + KEY_LENGTH - 2, "==") == 0;
}

static bool is_same_origin(const weft_http_exchange *exchange)
{
    const char *origin = weft_http_header(exchange, "origin");
    const char *scheme_end = origin ? strstr(origin, "://") : NULL;

    return !origin || (scheme_end && slice_is(slice_of(scheme_end + strlen("://")),
                                              slice_of(weft_http_header(exchange, "host") ?: "")));
}

/* Gives 0 or the status of the refusal. */
static int check_request(const weft_http_exchange *exchange, const weft_websocket_options *options)
{
    const struct text *headers = &exchange->incoming.headers;

    if (strcmp(exchange->incoming.version, "HTTP/1.1") != 0 ||
        strcmp(exchange->method, "GET") != 0 || exchange->incoming.length != 0 ||
        !weft__http_fields_mention(headers, SLICE("upgrade"), SLICE("websocket")) ||
        !weft__http_fields_mention(headers, SLICE("connection"), SLICE("upgrade")) ||
        !is_key(weft_http_header(exchange, "sec-websocket-key")))
        return 400;
    if (strcmp(weft_http_header(exchange, "sec-websocket-version") ?: "", "13") != 0)
        return 426;
    return options->any_origin || is_same_origin(exchange) ? 0 : 403;
}

static struct slice choose_protocol(const weft_http_exchange *exchange, const char *protocols)
{
    struct slice rest = slice_of(protocols ?: ""), protocol;

    while (weft__http_list_next(&rest, &protocol)) {
        if (weft__http_is_token(protocol) &&
            weft__http_fields_mention(&exchange->incoming.headers, SLICE("sec-websocket-protocol"),
                                      protocol))
            return protocol;
    }
    return SLICE("");
}

static int add_answer(struct text *headers, const char *key)
{
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    unsigned char joined[KEY_LENGTH + sizeof suffix - 1], digest[SHA_DIGEST_LENGTH];
    unsigned char answer[ANSWER_LENGTH + 1];

    memcpy(joined, key, KEY_LENGTH);
    memcpy(joined + KEY_LENGTH, suffix, sizeof suffix - 1);
    if (!SHA1(joined, sizeof joined, digest))
        return -ENOMEM;
    EVP_EncodeBlock(answer, digest, sizeof digest);
    return weft__http_fields_add(headers, SLICE("Sec-WebSocket-Accept"),
                                 (struct slice){(const char *)answer, ANSWER_LENGTH});
}

int weft__websocket_prepare_answer(weft_http_exchange *exchange,
                                   const weft_websocket_options *options, struct slice *protocol)
{
    struct text *headers = &exchange->outgoing.headers;
    int refusal = check_request(exchange, options);

    if (refusal == 0 || refusal == 426)
        try(weft__http_fields_add(headers, SLICE("Upgrade"), SLICE("websocket")));
    if (refusal == 426)
        try(weft_http_set_header(exchange, "Sec-WebSocket-Version", "13"));
    if (refusal != 0) {
        exchange->refusal = refusal;
        return -EPROTO;
    }
    *protocol = choose_protocol(exchange, options->protocols);
    if (protocol->length > 0)
        try(weft__http_fields_add(headers, SLICE("Sec-WebSocket-Protocol"), *protocol));
    return add_answer(headers, weft_http_header(exchange, "sec-websocket-key"));
}
