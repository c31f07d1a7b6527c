/* Which node the kernel says that each worker's pages are on. */
#include "io/drivers/uring/ring.h"
#include "numa/machine.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static int node_of(const void *address)
{
    int node;

    CHECK_EQ(syscall(SYS_get_mempolicy, &node, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR), 0);
    return node;
}

static int own_node(void)
{
    return places[sched_getcpu()].memory_node;
}

static void on_every_cpu(weft_runtime_options options, void (*run)(weft_runtime *, int worker))
{
    weft_runtime *runtime = start_uncounted(options);

    cr_assert_eq(weft_worker_count(runtime), CPUS);
    for (int worker = 0; worker < CPUS; worker++) {
        run(runtime, worker);
        CHECK_EQ(metrics_of(runtime, worker).refused_memory_bindings, 0);
    }
    stop_runtime(runtime);
}

WEFT_ASYNC(void, check_large_frame, (), (char room[256 * 1024];))
{
    WEFT_BEGIN;
    self->room[sizeof self->room - 1] = 1;
    CHECK_EQ(node_of(&self->room[sizeof self->room - 1]), own_node());
    WEFT_RETURN();
}

WEFT_ASYNC(void, check_frames, (), (char small;))
{
    WEFT_BEGIN;
    CHECK_EQ(node_of(&self->small), own_node());
    CHECK_EQ(node_of(weft__here->task), own_node());
    WEFT_AWAIT(check_large_frame());
    WEFT_RETURN();
}

WEFT_ASYNC(void, check_slabs, (), (WEFT_HANDLE(void) child;))
{
    WEFT_BEGIN;
    /* The runtime's creator wrote this first, so only binding can have put it here. */
    CHECK_EQ(node_of(weft__worker_of(weft__here)), own_node());
    CHECK_EQ(weft_spawn_local(check_frames(), &self->child), 0);
    CHECK_AWAIT(weft_join(&self->child, NULL), 0);
    WEFT_RETURN();
}

static void run_check_slabs(weft_runtime *runtime, int worker)
{
    RUN_ON(runtime, worker, check_slabs());
}

Test(memory, of_workers_tasks_and_frames_is_on_the_nearest_node_that_has_any)
{
    on_every_cpu((weft_runtime_options){0}, run_check_slabs);
}

WEFT_ASYNC(void, check_rings, (), (weft_socket ends[2]; weft_buffer * received;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_socket_pair(&self->ends[0], &self->ends[1]), 0);
    CHECK_AWAIT(weft_send_all(self->ends[0], "x", 1), 1);
    CHECK_AWAIT(weft_recv_pooled(self->ends[1], &self->received), 1);
    CHECK_EQ(node_of(self->received->data), own_node());
    const struct weft__uring *ring =
        WEFT__CONTAINER(weft__own_driver(), struct weft__uring, reactor.base);
    CHECK_EQ(node_of(ring->queues.sq.sqes), own_node());
    CHECK_EQ(node_of(ring->queues.cq.cqes), own_node());
    weft_buffer_release(&self->received);
    weft_close(self->ends[0]);
    weft_close(self->ends[1]);
    WEFT_RETURN();
}

static void run_check_rings(weft_runtime *runtime, int worker)
{
    RUN_ON(runtime, worker, check_rings());
}

Test(memory, of_rings_and_received_data_is_there_too)
{
    /* A rescue would let another worker take the buffer. */
    on_every_cpu(
        (weft_runtime_options){.backend = WEFT_BACKEND_IO_URING, .rescue = WEFT_SWITCH_OFF},
        run_check_rings);
}

static void pass_buffer_on(weft_runtime *runtime, int worker)
{
    weft_buffer *buffer;

    RUN_ON(runtime, worker, acquire_buffer(&buffer));
    CHECK_EQ(node_of(buffer->data), places[metrics_of(runtime, worker).cpu].memory_node);
    RUN_ON(runtime, (worker + 1) % CPUS, release_buffer(&buffer));
}

Test(memory, of_buffers_is_there_too_whoever_released_them)
{
    on_every_cpu((weft_runtime_options){0}, pass_buffer_on);
}
