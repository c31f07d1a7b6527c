/* The tables, and the version of their format.
 *
 * The version of a database is the one row of its table `orders_format`. The version that this
 * program knows is FORMAT_VERSION in schema.c; raise it with any change to the tables. */
#pragma once

#include "pool.h"

/* Creates the tables if there are none. Gives 0, `-ENOTSUP` for a version that this program does
 * not know, or an error of pool_query. It never changes tables that exist. */
async int schema_prepare(struct pool *pool);
