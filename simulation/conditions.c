/* The calls that set how networks and disks behave. */
#include "base/sized.h"
#include "io/drivers/simulated/disk/inode.h"
#include "io/drivers/simulated/machine.h"
#include "io/drivers/simulated/net/streams.h"
#include "simulation/simulation.h"

#define LONGEST_DELAY WEFT_SECONDS(24 * 3600)
#define DEFAULT_LONGEST_STALL WEFT_MS(100)

enum change {
    SET,
    BLOCK,
    HEAL,
    RESET
};

static bool is_chance(double chance)
{
    return chance >= 0 && chance <= 1;
}

/* Says whether they make sense. */
static bool fill_in_delays(weft_time *least, weft_time *most)
{
    if (*least == 0 && *most == 0) {
        *least = WEFT__SIM_LEAST_DELAY;
        *most = WEFT__SIM_MOST_DELAY;
    }
    *most = *most ?: *least;
    return *least >= 0 && *least <= *most && *most <= LONGEST_DELAY;
}

static void change_route(struct weft_host *from, struct weft_host *to, enum change change,
                         const weft_network_options *options)
{
    struct route *route = weft__sim_route(&from->machine, &to->machine);

    if (change == SET)
        route->options = *options;
    else if (change == RESET)
        weft__sim_reset_connections(&from->machine, &to->machine);
    else
        route->is_cut = change == BLOCK;
}

/* A host's route to itself changes only if it is named twice. */
static int change_routes(struct weft_host *from, struct weft_host *to, enum change change,
                         const weft_network_options *options)
{
    struct weft_host *caller = weft__calling_host();
    int status = weft__check_host(from ?: caller) ?: weft__check_host(to ?: caller);

    if (status < 0)
        return status;
    FOR_EACH_HOST(sender, caller->simulation) {
        if (from && sender != from)
            continue;
        FOR_EACH_HOST(receiver, caller->simulation) {
            if ((!to || receiver == to) && (sender != receiver || (from && to)))
                change_route(sender, receiver, change, options);
        }
    }
    return 0;
}

static int change_both_ways(struct weft_host *first, struct weft_host *second, enum change change,
                            const weft_network_options *options)
{
    return change_routes(first, second, change, options)
               ?: change_routes(second, first, change, options);
}

int weft__network_set(weft_host *first, weft_host *second, const weft_network_options *options,
                      size_t options_size)
{
    weft_network_options known;

    if (weft__copy_sized(&known, sizeof known, options, options_size) < 0 ||
        !fill_in_delays(&known.min_delay, &known.max_delay) || !is_chance(known.loss) ||
        !is_chance(known.duplication) || !is_chance(known.short_transfers))
        return -EINVAL;

    int status = change_both_ways(first, second, SET, &known);
    if (status == 0 && !first && !second)
        weft__calling_host()->simulation->world.network = known;
    return status;
}

static int change_and_note(struct weft_host *first, struct weft_host *second, enum change change,
                           bool is_one_way)
{
    static const enum incident_kind kinds[] = {
        [BLOCK] = NETWORK_WAS_CUT, [HEAL] = NETWORK_WAS_HEALED, [RESET] = CONNECTIONS_WERE_RESET};
    int status = (is_one_way ? change_routes : change_both_ways)(first, second, change, NULL);

    if (status == 0)
        weft__note_incident(weft__calling_host()->simulation,
                            (struct incident){kinds[change], .host = first, .other = second});
    return status;
}

int weft_network_partition(weft_host *first, weft_host *second)
{
    return change_and_note(first, second, BLOCK, false);
}

int weft_network_block(weft_host *from, weft_host *to)
{
    return change_and_note(from, to, BLOCK, true);
}

int weft_network_heal(weft_host *first, weft_host *second)
{
    return change_and_note(first, second, HEAL, false);
}

int weft_network_reset(weft_host *first, weft_host *second)
{
    return change_and_note(first, second, RESET, false);
}

int weft__disk_set(weft_host *host, const weft_disk_options *options, size_t options_size)
{
    weft_disk_options known;
    int status = weft__check_host(host);

    if (status < 0)
        return status;
    if (weft__copy_sized(&known, sizeof known, options, options_size) < 0 ||
        !fill_in_delays(&known.min_delay, &known.max_delay) || !is_chance(known.errors) ||
        !is_chance(known.stalls) || known.longest_stall < 0 || known.longest_stall > LONGEST_DELAY)
        return -EINVAL;
    known.size = known.size ?: WEFT__SIM_DISK_SIZE;
    known.longest_stall = known.longest_stall ?: DEFAULT_LONGEST_STALL;
    host->machine.disk->options = known;
    return 0;
}
