/* The handlers. The state of each is a `struct pool`. */
#pragma once

#include "pool.h"

#include <weft/http.h>

/* Takes `{"item": "tea", "quantity": 2}`, and replies with that and its `id`. */
async int create_order(weft_http_exchange *exchange);

/* These take the path's parameter `id`. */
async int get_order(weft_http_exchange *exchange);
async int delete_order(weft_http_exchange *exchange);

/* Replies with up to `?limit=` orders, in the order of their ids, from past the id `?after=`. */
async int list_orders(weft_http_exchange *exchange);

/* Keeps PostgreSQL busy for `?ms=` milliseconds, to show a query being cancelled. */
async int run_slow_query(weft_http_exchange *exchange);
