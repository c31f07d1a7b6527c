/* The task workloads that mean something without tasks: the thread pool, timers and files. */
#include "task.h"

#include <fcntl.h>
#include <string.h>
#include <uv.h>

static struct task task;
static uv_loop_t *loop;
static uint64_t answer;

static void check(int result)
{
    if (result < 0)
        errx(1, "%s", uv_strerror(result));
}

struct job {
    uv_work_t request;
    uint64_t index;
    uint64_t result;
};

static void run_empty_job(uv_work_t *request)
{
    struct job *job = (struct job *)request;
    job->result = job->index;
}

static void run_computing_job(uv_work_t *request)
{
    struct job *job = (struct job *)request;
    job->result = task_work(job->index, 10);
}

static void on_job_done(uv_work_t *request, int status)
{
    check(status);
    answer += ((struct job *)request)->result;
}

static void blocking(uv_work_cb run_job)
{
    static struct job jobs[TASK_DEPTH];
    for (uint64_t index = 0; index < task.count;) {
        for (struct job *job = jobs; job < jobs + TASK_DEPTH && index < task.count; job++) {
            job->index = index++;
            check(uv_queue_work(loop, &job->request, run_job, on_job_done));
        }
        uv_run(loop, UV_RUN_DEFAULT);
    }
}

static void on_timer(uv_timer_t *timer)
{
    answer += (uintptr_t)timer->data;
}

static void timers(void)
{
    uv_timer_t *all = calloc(task.count, sizeof *all);
    if (!all)
        err(1, "calloc");
    for (uint64_t index = 0; index < task.count; index++) {
        uv_timer_init(loop, &all[index]);
        all[index].data = (void *)(uintptr_t)index;
        check(uv_timer_start(&all[index], on_timer, 1 + index % 50, 0));
    }
    uv_run(loop, UV_RUN_DEFAULT);
}

static void on_slept(uv_timer_t *timer)
{
    if (++answer < task.count)
        check(uv_timer_start(timer, on_slept, 1, 0));
}

static void sleep_repeatedly(void)
{
    static uv_timer_t timer;
    uv_timer_init(loop, &timer);
    uv_update_time(loop);
    check(uv_timer_start(&timer, on_slept, 1, 0));
    uv_run(loop, UV_RUN_DEFAULT);
}

struct reader {
    uv_fs_t request;
    int fd;
    uint64_t index;
    uint64_t block[TASK_BLOCK_SIZE / sizeof(uint64_t)];
};

static void on_read(uv_fs_t *request);

static void start_read(struct reader *reader)
{
    uv_buf_t buffer = uv_buf_init((char *)reader->block, TASK_BLOCK_SIZE);
    if (reader->index < task.count)
        check(uv_fs_read(loop, &reader->request, reader->fd, &buffer, 1,
                         (int64_t)task_read_offset(reader->index), on_read));
}

static void on_read(uv_fs_t *request)
{
    struct reader *reader = (struct reader *)request;
    if (request->result != TASK_BLOCK_SIZE)
        errx(1, "a read gave %zd", request->result);
    uv_fs_req_cleanup(request);
    answer += reader->block[0];
    reader->index += TASK_DEPTH;
    start_read(reader);
}

static void file_read(void)
{
    static struct reader readers[TASK_DEPTH];
    int fd = open(task.file, O_RDONLY);
    if (fd < 0)
        err(1, "%s", task.file);
    for (uint64_t index = 0; index < TASK_DEPTH; index++) {
        readers[index].fd = fd;
        readers[index].index = index;
        start_read(&readers[index]);
    }
    uv_run(loop, UV_RUN_DEFAULT);
}

int main(int argc, char **argv)
{
    task = task_parse(argc, argv);
    loop = uv_default_loop();
    struct task_clocks start = task_start();
    if (!strcmp(task.workload, "blocking"))
        blocking(run_computing_job);
    else if (!strcmp(task.workload, "blocking-empty"))
        blocking(run_empty_job);
    else if (!strcmp(task.workload, "timers"))
        timers();
    else if (!strcmp(task.workload, "sleep"))
        sleep_repeatedly();
    else if (!strcmp(task.workload, "file-read") && task.file)
        file_read();
    else
        errx(2, "no workload '%s'", task.workload);
    task_report(answer, start);
    return 0;
}
