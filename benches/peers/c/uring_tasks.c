/* The ceiling for file reads: one ring, a registered file and registered buffers. */
#include "task.h"
#include "uring_ring.h"

#include <fcntl.h>

static struct io_uring ring;
static _Alignas(TASK_BLOCK_SIZE) uint64_t blocks[TASK_DEPTH][TASK_BLOCK_SIZE / sizeof(uint64_t)];

static void start_read(uint64_t index)
{
    struct io_uring_sqe *sqe = ring_next(&ring);
    io_uring_prep_read_fixed(sqe, 0, blocks[index % TASK_DEPTH], TASK_BLOCK_SIZE,
                             task_read_offset(index), 0);
    sqe->flags |= IOSQE_FIXED_FILE;
    io_uring_sqe_set_data64(sqe, index);
}

static uint64_t read_blocks(uint64_t count)
{
    for (uint64_t index = 0; index < TASK_DEPTH && index < count; index++)
        start_read(index);

    uint64_t sum = 0;
    for (uint64_t done = 0; done < count;) {
        ring_check(io_uring_submit_and_wait(&ring, 1), "io_uring_enter");
        struct io_uring_cqe *cqe;
        unsigned head, seen = 0;
        io_uring_for_each_cqe(&ring, head, cqe)
        {
            if (cqe->res != TASK_BLOCK_SIZE)
                errx(1, "a read gave %d", cqe->res);
            sum += blocks[cqe->user_data % TASK_DEPTH][0];
            if (cqe->user_data + TASK_DEPTH < count)
                start_read(cqe->user_data + TASK_DEPTH);
            seen++;
        }
        io_uring_cq_advance(&ring, seen);
        done += seen;
    }
    return sum;
}

int main(int argc, char **argv)
{
    struct task task = task_parse(argc, argv);
    if (strcmp(task.workload, "file-read") || !task.file)
        errx(2, "the only workload is file-read, which needs a file");
    int fd = open(task.file, O_RDONLY);
    if (fd < 0)
        err(1, "%s", task.file);

    ring_open(&ring, TASK_DEPTH);
    ring_check(io_uring_register_files(&ring, &fd, 1), "registering the file");
    ring_check(io_uring_register_buffers(&ring, &(struct iovec){blocks, sizeof blocks}, 1),
               "registering buffers");
    struct task_clocks start = task_start();
    task_report(read_blocks(task.count), start);
    return 0;
}
