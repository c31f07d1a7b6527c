/* One shard's keys: a chained hash table. Only the shard's worker touches it. */
#pragma once

#include "blob.h"

#include <weft/plain.h>

/* All that a name stands for. It stays in the table while any of it is in use. */
struct entry {
    struct entry *next;
    uint64_t hash;
    struct blob *string;
    weft_time expiry;          /* of the string; 0 for none */
    struct blob *first, *last; /* a list's elements */
    int64_t list_length;
    struct listener *poppers, *subscribers;
    size_t key_length;
    char key[];
};

/* Zero is empty. */
struct table {
    struct entry **buckets;
    size_t bucket_count, entry_count, swept;
    bool has_had_expiries;
};

/* Call once, before hash_key. */
void seed_hash(void);
uint64_t hash_key(struct slice key);

/* Gives the entry, with an expired string removed. If there is none, gives NULL; or with `create`,
 * an unused one unless memory has run out. */
struct entry *table_find(struct table *table, struct slice key, uint64_t hash, bool create);

/* Frees the entry if it is unused. */
void table_tidy(struct table *table, struct entry *entry);

/* Removes expired strings from the next part of the table. */
void table_sweep(struct table *table);

/* No listeners may be left. */
void table_destroy(struct table *table);

/* Removes the string or the list. */
void entry_clear(struct entry *entry);
