/* The reading side of an HTTP/1.1 exchange. */
#pragma once

#include "http1.h"

/* Parses what is buffered, up to the head's end. Gives 1 if the head is whole, 0, or an error. */
int weft__http1_parse_head(struct http1 *http1);

/* Drops as much of the body as is buffered. Gives 0 or the parser's error. */
int weft__http1_skip_buffered(struct http1 *http1);

async int weft__http1_receive_head(struct transport *transport);
async ssize_t weft__http1_receive(struct transport *transport, char *data, size_t size);
