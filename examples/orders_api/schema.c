#include "schema.h"

#include <err.h>
#include <string.h>

#define FORMAT_VERSION "1"

/* It is one transaction, and its lock lets several servers start at once. */
static const char create_tables[] =
    "DO $$ BEGIN"
    "  PERFORM pg_advisory_xact_lock(hashtext('orders_format'));"
    "  IF NOT EXISTS (SELECT FROM pg_tables WHERE tablename = 'orders_format'"
    "                 AND schemaname = ANY (current_schemas(false))) THEN"
    "    CREATE TABLE orders_format (version integer NOT NULL);"
    "    INSERT INTO orders_format VALUES (" FORMAT_VERSION ");"
    "    CREATE TABLE orders ("
    "      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,"
    "      item text NOT NULL,"
    "      quantity integer NOT NULL CHECK (quantity > 0));"
    "  END IF;"
    "END $$";

/* Anything but one row gives text that is no version. */
static const char read_version[] =
    "SELECT coalesce(string_agg(version::text, ' and '), 'none') FROM orders_format";

async int schema_prepare(struct pool *pool)
{
    PGresult *created = NULL, *found = NULL;

    defer {
        PQclear(created);
        PQclear(found);
    }
    try(await(pool_query(pool, create_tables, NULL, &created)));
    try(await(pool_query(pool, read_version, NULL, &found)));

    const char *version = PQgetvalue(found, 0, 0);

    if (strcmp(version, FORMAT_VERSION) == 0)
        return 0;
    warnx("the database has format version %s, but this program knows only " FORMAT_VERSION,
          version);
    return -ENOTSUP;
}
