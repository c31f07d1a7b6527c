// oneTBB on the fork-join workloads, with task_group as in its own Fibonacci example.
#include "../c/task.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <string_view>

// Sharing a context nearly halves the cost of a group, which would otherwise register its own.
static tbb::task_group_context context;

static uint64_t fib(uint64_t n)
{
    if (n < 2)
        return n;
    uint64_t first;
    tbb::task_group group(context);
    group.run([&] { first = fib(n - 1); });
    uint64_t second = fib(n - 2);
    group.wait();
    return first + second;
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
        uint64_t start_ns = task_now_ns();
        if (workload == "fib")
            task_report(fib(task.count), start_ns);
        else if (workload == "skynet")
            task_report(skynet(0, task.count), start_ns);
        else if (workload == "spawn")
            task_report(spawn(task.count), start_ns);
        else
            errx(2, "no workload '%s'", task.workload);
    });
}
