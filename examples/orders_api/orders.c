#include "orders.h"

#include "common/server.h"
#include "replies.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_BODY = 4096,
    LONGEST_ITEM = 200,
    LARGEST_QUANTITY = 1000000,
    LARGEST_PAGE = 1000,
    LONGEST_SLEEP_MS = 600000,
};

#define COLUMNS "id, item, quantity"

static json_t *order_to_json(const PGresult *rows, int row)
{
    return json_pack("{s:I, s:s, s:I}", "id", strtoll(PQgetvalue(rows, row, 0), NULL, 10), "item",
                     PQgetvalue(rows, row, 1), "quantity",
                     strtoll(PQgetvalue(rows, row, 2), NULL, 10));
}

static bool is_number(const char *text, unsigned long least, unsigned long most)
{
    unsigned long number;

    return text && server_read_number(text, most, &number) && number >= least;
}

/* Gives what is wrong with a new order, or NULL. */
static const char *find_mistake(const json_t *order)
{
    /* Each of these is 0 for a member that is missing or has another type. */
    size_t length = json_string_length(json_object_get(order, "item"));
    json_int_t quantity = json_integer_value(json_object_get(order, "quantity"));

    if (!json_is_object(order))
        return "the body must be a JSON object in UTF-8, with no repeated key or zero character";
    if (length < 1 || length > LONGEST_ITEM)
        return "item must be a string of 1 to 200 bytes";
    if (quantity < 1 || quantity > LARGEST_QUANTITY)
        return "quantity must be a whole number from 1 to 1000000";
    return json_object_size(order) > 2 ? "an order has only an item and a quantity" : NULL;
}

async int create_order(weft_http_exchange *exchange)
{
    char quantity[24], location[32];
    weft_bytes body;

    try(await(weft_stream_read_to_end(weft_http_body(exchange), &body, LARGEST_BODY)));

    json_t *order = json_loadb(body.data, body.length, JSON_REJECT_DUPLICATES, NULL);
    const char *mistake = find_mistake(order);
    PGresult *rows = NULL;

    defer {
        json_decref(order);
        PQclear(rows);
    }
    if (mistake)
        return reply_with_error(exchange, 400, mistake);
    snprintf(quantity, sizeof quantity, "%lld",
             json_integer_value(json_object_get(order, "quantity")));

    const char *values[] = {json_string_value(json_object_get(order, "item")), quantity, NULL};

    try(await(pool_query(weft_http_state(exchange),
                         "INSERT INTO orders (item, quantity) VALUES ($1, $2) RETURNING " COLUMNS,
                         values, &rows)));
    snprintf(location, sizeof location, "/orders/%s", PQgetvalue(rows, 0, 0));
    try(weft_http_set_header(exchange, "Location", location));
    return reply_with_json(exchange, 201, order_to_json(rows, 0));
}

/* Runs `sql` for the order that the path names, and replies with the row that it gives. */
static async int query_one_order(weft_http_exchange *exchange, const char *sql)
{
    const char *id = weft_http_parameter(exchange, "id");
    PGresult *rows = NULL;

    if (!is_number(id, 0, LONG_MAX))
        return reply_with_error(exchange, 400, "an order's id is a whole number");
    defer {
        PQclear(rows);
    }
    try(await(pool_query(weft_http_state(exchange), sql, (const char *[]){id, NULL}, &rows)));
    return PQntuples(rows) == 0 ? reply_with_error(exchange, 404, "there is no such order")
                                : reply_with_json(exchange, 200, order_to_json(rows, 0));
}

async int get_order(weft_http_exchange *exchange)
{
    return await(query_one_order(exchange, "SELECT " COLUMNS " FROM orders WHERE id = $1"));
}

async int delete_order(weft_http_exchange *exchange)
{
    return await(query_one_order(exchange, "DELETE FROM orders WHERE id = $1 RETURNING " COLUMNS));
}

async int list_orders(weft_http_exchange *exchange)
{
    const char *after = weft_http_query(exchange, "after") ?: "0";
    const char *limit = weft_http_query(exchange, "limit") ?: "100";
    PGresult *rows = NULL;

    if (!is_number(after, 0, LONG_MAX))
        return reply_with_error(exchange, 400, "after must be an order's id");
    if (!is_number(limit, 1, LARGEST_PAGE))
        return reply_with_error(exchange, 400, "limit must be a whole number from 1 to 1000");
    defer {
        PQclear(rows);
    }
    try(await(pool_query(weft_http_state(exchange),
                         "SELECT " COLUMNS " FROM orders WHERE id > $1 ORDER BY id LIMIT $2",
                         (const char *[]){after, limit, NULL}, &rows)));

    json_t *orders = json_array();

    for (int row = 0; row < PQntuples(rows); row++) {
        if (json_array_append_new(orders, order_to_json(rows, row)) < 0) {
            json_decref(orders);
            return -ENOMEM;
        }
    }
    return reply_with_json(exchange, 200, json_pack("{s:o}", "orders", orders));
}

async int run_slow_query(weft_http_exchange *exchange)
{
    const char *ms = weft_http_query(exchange, "ms");
    PGresult *rows = NULL;

    if (!is_number(ms, 0, LONGEST_SLEEP_MS))
        return reply_with_error(exchange, 400, "ms must be a whole number up to 600000");
    defer {
        PQclear(rows);
    }
    try(await(pool_query(weft_http_state(exchange), "SELECT pg_sleep($1 / 1000.0)",
                         (const char *[]){ms, NULL}, &rows)));
    return weft_http_set_status(exchange, 204);
}
