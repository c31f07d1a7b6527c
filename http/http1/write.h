/* The writing side of an HTTP/1.1 exchange. */
#pragma once

#include "http1.h"

/* The caller of these three holds the write lock, or is alone. Each gives 0 or an error. */

/* Queues the head, unless it has been sent. */
int weft__http1_queue_head(struct http1 *http1);
/* Queues the head if that is due, the last of the body, and what ends the message. */
int weft__http1_queue_end(struct http1 *http1, const char *data, size_t size);
/* Sends what is queued, within the write time-out for each piece. */
async int weft__http1_flush(struct http1 *http1);

async int weft__http1_invite_body(struct transport *transport);
async ssize_t weft__http1_send(struct transport *transport, const char *data, size_t size);
async ssize_t weft__http1_end(struct transport *transport, const char *data, size_t size);
