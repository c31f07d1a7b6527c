// oneTBB on the fork-join workloads. It forks with parallel_invoke, which keeps its tasks on the
// stack, and spawns with task_group.
#include "../c/task.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <string_view>

// Sharing a context nearly halves the cost of a group, which would otherwise register its own.
static tbb::task_group_context context;

static uint64_t fib(uint64_t n)
{
    if (n < 2)
        return n;
    uint64_t first, second;
    tbb::parallel_invoke([&] { first = fib(n - 1); }, [&] { second = fib(n - 2); }, context);
    return first + second;
}

static uint64_t skynet_fork(uint64_t first, uint64_t leaves)
{
    if (leaves == 1)
        return first;
    std::array<uint64_t, 10> sums;
    uint64_t share = leaves / sums.size();
    auto child = [&](size_t i) {
        return [&sums, i, first, share] { sums[i] = skynet_fork(first + i * share, share); };
    };
    tbb::parallel_invoke(child(0), child(1), child(2), child(3), child(4), child(5), child(6),
                         child(7), child(8), child(9), context);
    return std::accumulate(sums.begin(), sums.end(), uint64_t{0});
}

static uint64_t skynet(uint64_t first, uint64_t leaves)
{
    if (leaves == 1)
        return first;
    std::array<uint64_t, 10> sums;
    uint64_t share = leaves / sums.size();
    tbb::task_group group(context);
    for (size_t i = 0; i < sums.size(); i++)
        group.run([&sums, i, first, share] { sums[i] = skynet(first + i * share, share); });
    group.wait();
    return std::accumulate(sums.begin(), sums.end(), uint64_t{0});
}

static uint64_t spawn(uint64_t count)
{
    std::array<uint64_t, TASK_BATCH> results;
    uint64_t sum = 0;
    for (uint64_t first = 0; first < count; first += TASK_BATCH) {
        size_t size = std::min<uint64_t>(TASK_BATCH, count - first);
        tbb::task_group group(context);
        for (size_t i = 0; i < size; i++)
            group.run([&results, i, first] { results[i] = first + i; });
        group.wait();
        sum = std::accumulate(results.begin(), results.begin() + size, sum);
    }
    return sum;
}

int main(int argc, char **argv)
{
    struct task task = task_parse(argc, argv);
    std::string_view workload = task.workload;
    tbb::task_arena arena(task.workers);
    arena.execute([&] {
        struct task_clocks start = task_start();
        if (workload == "fib")
            task_report(fib(task.count), start);
        else if (workload == "skynet")
            task_report(skynet_fork(0, task.count), start);
        else if (workload == "skynet-spawn")
            task_report(skynet(0, task.count), start);
        else if (workload == "spawn")
            task_report(spawn(task.count), start);
        else
            errx(2, "no workload '%s'", task.workload);
    });
}
