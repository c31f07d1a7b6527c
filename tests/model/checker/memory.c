/* The weak memory model.
 *
 * A location keeps all its stores, in modification order. A thread's floor is the newest of them
 * that it is bound to know. It may read any store from there up, and put its own anywhere above.
 * Real memory holds the newest value, so plain reads see that and plain writes can be noticed. */
#include "execution.h"

#include <string.h>

#define STORE_LIMIT (2 * STEP_LIMIT)
#define OPTION_LIMIT 64
#define NEVER UINT32_MAX

struct store {
    struct store *older, *newer;
    uint64_t value;
    struct clock release;         /* What acquiring this store gives. */
    uint32_t seen[MODEL_THREADS]; /* When each thread first read or wrote it. */
    uint32_t sc_place;            /* From where in the seq_cst order it cannot be missed. */
    bool is_update;               /* It read `older`, so nothing may come between the two. */
};

static struct store stores[STORE_LIMIT];
static unsigned store_count;
/* The order of seq_cst operations is the order in which they run. */
static uint32_t sc_now;

void memory_reset(void)
{
    store_count = sc_now = 0;
}

static bool acquires(int order)
{
    return order == __ATOMIC_ACQUIRE || order == __ATOMIC_ACQ_REL || order == __ATOMIC_SEQ_CST;
}

static bool releases(int order)
{
    return order == __ATOMIC_RELEASE || order == __ATOMIC_ACQ_REL || order == __ATOMIC_SEQ_CST;
}

static uint64_t peek(const void *field, size_t size)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } bits;

    memcpy(&bits, field, size);
    return size == 1 ? bits.u8 : size == 2 ? bits.u16 : size == 4 ? bits.u32 : bits.u64;
}

static void poke(const void *field, size_t size, uint64_t value)
{
    size_t offset = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof value - size : 0;

    memcpy((void *)field, (char *)&value + offset, size);
}

static struct store *insert_after(struct location *location, struct store *older, uint64_t value)
{
    if (store_count == STORE_LIMIT)
        model_fail(MODEL_UNUSABLE, "too many stores");
    struct store *store = &stores[store_count++];

    *store = (struct store){
        .older = older,
        .newer = older ? older->newer : NULL,
        .value = value & UINT64_MAX >> (64 - 8 * location->size),
        .sc_place = NEVER,
    };
    memset(store->seen, 0xff, sizeof store->seen);
    if (older)
        older->newer = store;
    *(store->newer ? &store->newer->older : &location->newest) = store;
    return store;
}

static struct location *atomic_location(const void *field, size_t size,
                                        const struct model_site *site)
{
    if (size > sizeof(uint64_t))
        model_fail(MODEL_UNUSABLE, "an atomic field of %zu bytes", size);
    struct location *location = location_find(field, site);
    uint64_t value = peek(field, size);

    /* A plain write has initialised the field, so its history starts here. */
    if (!location->newest || location->size != size || location->newest->value != value) {
        location->size = size;
        insert_after(location, NULL, value);
    }
    return location;
}

static bool happens_before_now(const struct store *store)
{
    for (int id = 0; id < MODEL_THREADS; id++)
        if (store->seen[id] <= current->clock.at[id])
            return true;
    return false;
}

static bool is_floor(const struct store *store, int order)
{
    uint32_t horizon = order == __ATOMIC_SEQ_CST ? sc_now : current->clock.at[SC_HORIZON];

    return !store->older || store->sc_place <= horizon || happens_before_now(store);
}

static bool can_follow(const struct store *store)
{
    return !store->newer || !store->newer->is_update;
}

/* The store that an operation reads, or goes after. The newest comes first and is always valid.
 * A compare-and-swap is an update of a store that matches, and a load of one that does not. */
static struct store *pick(const struct location *location, const struct model_site *site,
                          const uint64_t *expected)
{
    struct store *options[OPTION_LIMIT];
    bool only_reads = site->call->operation == MODEL_LOAD;
    bool may_write = !only_reads, may_read = only_reads || expected;
    unsigned count = 0;

    if (!execution.weak_steps_left || !execution.is_exploring)
        return location->newest;
    for (struct store *store = location->newest; may_read || may_write; store = store->older) {
        bool writes = expected ? store->value == *expected : !only_reads;

        if (count == OPTION_LIMIT)
            model_fail(MODEL_UNUSABLE, "too many unseen stores to %p", location->address);
        if (writes ? may_write && can_follow(store) : may_read)
            options[count++] = store;
        may_write = may_write && !is_floor(store, site->order);
        may_read = may_read && !is_floor(store, expected ? site->failure_order : site->order);
    }
    return count > 1 ? options[execution_deviate(count, &execution.weak_steps_left)]
                     : location->newest;
}

static void observe(struct store *store, int order)
{
    if (store->seen[current->id] == NEVER)
        store->seen[current->id] = current->clock.at[current->id];
    if (order == __ATOMIC_SEQ_CST && store->sc_place == NEVER)
        store->sc_place = ++sc_now;
}

static void read_from(struct store *store, int order)
{
    clock_join(acquires(order) ? &current->clock : &current->pending, &store->release);
}

static void write_after(struct location *location, struct store *older, uint64_t value, int order,
                        bool is_update)
{
    struct store *store = insert_after(location, older, value);

    store->is_update = is_update;
    store->release = releases(order) ? current->clock : current->released;
    /* Only updates carry a release sequence on. */
    if (is_update)
        clock_join(&store->release, &older->release);
    observe(store, order);
    poke(location->address, location->size, location->newest->value);
}

static uint64_t apply(enum model_operation operation, uint64_t old, uint64_t operand)
{
    switch (operation) {
    case MODEL_FETCH_ADD:
        return old + operand;
    case MODEL_FETCH_SUB:
        return old - operand;
    case MODEL_FETCH_OR:
        return old | operand;
    case MODEL_FETCH_AND:
        return old & operand;
    default:
        return operand;
    }
}

static uint64_t perform_plainly(enum model_operation operation, const void *field, size_t size,
                                uint64_t operand, const uint64_t *expected)
{
    uint64_t old = peek(field, size);

    if (operation != MODEL_LOAD && (!expected || old == *expected))
        poke(field, size, apply(operation, old, operand));
    return old;
}

static uint64_t perform(struct model_call *call, const void *field, size_t size, uint64_t operand,
                        const uint64_t *expected)
{
    if (location_is_ignored(field))
        return perform_plainly(call->operation, field, size, operand, expected);
    struct model_site *site = site_of(call);

    threads_step(site);
    struct location *location = atomic_location(field, size, site);
    struct store *store = pick(location, site, expected);
    bool failed = expected && store->value != *expected;
    int order = failed ? site->failure_order : site->order;
    struct trace_event event = {
        .site = site,
        .remark = store->newer ? "(behind a newer store)" : NULL,
        .address = field,
        .reads = call->operation != MODEL_STORE,
        .writes = call->operation != MODEL_LOAD && !failed,
        .read = store->value,
        .written = apply(call->operation, store->value, operand) & UINT64_MAX >> (64 - 8 * size),
    };

    trace_add(event);
    if (event.reads)
        read_from(store, order);
    location_access(location, event.writes ? ATOMIC_WRITE : ATOMIC_READ, site);
    if (event.writes)
        write_after(location, store, event.written, order, event.reads);
    else
        observe(store, order);
    return store->value;
}

uint64_t model_access(struct model_call *call, void *field, size_t size, uint64_t operand)
{
    return perform(call, field, size, operand, NULL);
}

bool model_cas(struct model_call *call, void *field, size_t size, void *expected, uint64_t value)
{
    uint64_t wanted = peek(expected, size), found = perform(call, field, size, value, &wanted);

    if (found != wanted)
        poke(expected, size, found);
    return found == wanted;
}

void model_fence(struct model_call *call)
{
    struct model_site *site = site_of(call);

    threads_step(site);
    trace_add((struct trace_event){.site = site});
    if (acquires(site->order))
        clock_join(&current->clock, &current->pending);
    /* Later seq_cst fences and operations cannot miss what is known here. That limits what they
     * read, but makes nothing happen before them, so it hides no race on plain data. */
    if (site->order == __ATOMIC_SEQ_CST) {
        current->clock.at[SC_HORIZON] = ++sc_now;
        for (struct store *store = stores; store < stores + store_count; store++)
            if (store->sc_place == NEVER && happens_before_now(store))
                store->sc_place = sc_now;
    }
    if (releases(site->order))
        current->released = current->clock;
}

/* The kernel compares under a lock and after a full barrier, so it sees the newest value. */
uint32_t memory_read_futex(const uint32_t *word)
{
    struct location *location = atomic_location(word, sizeof *word, NULL);

    location_access(location, ATOMIC_READ, NULL);
    observe(location->newest, __ATOMIC_RELAXED);
    return (uint32_t)location->newest->value;
}
