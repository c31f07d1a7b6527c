/* Observing and controlling one thread from another.
 *
 * Linux schedules threads, not processes, so the calls that POSIX defines for a process id take a
 * thread's id here. */
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOWEST_NICE 19

static int result_of(long returned)
{
    return returned < 0 ? -errno : 0;
}

int weft__current_cpu(void)
{
    return sched_getcpu();
}

struct weft__thread_identity weft__thread_identify(void)
{
    struct weft__thread_identity self = {.id = gettid()};

    pthread_getcpuclockid(pthread_self(), &self.cpu_clock);
    return self;
}

int64_t weft__thread_cpu_time(const struct weft__thread_identity *thread)
{
    struct timespec used;

    if (clock_gettime(thread->cpu_clock, &used) < 0)
        return -errno;
    return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

enum weft__thread_state weft__thread_state(const struct weft__thread_identity *thread)
{
    char path[48], line[64]; /* The line begins "id (name) state", and a name has 15 bytes. */

    (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)thread->id);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return WEFT__THREAD_UNKNOWN;

    ssize_t length = read(descriptor, line, sizeof line);

    close(descriptor);

    /* The name may itself hold a bracket, but none of the numbers after it does. */
    const char *name_end = length > 0 ? memrchr(line, ')', (size_t)length) : NULL;

    if (!name_end || line + length - name_end < 3)
        return WEFT__THREAD_UNKNOWN;
    return name_end[2] == 'R' ? WEFT__THREAD_RUNNABLE : WEFT__THREAD_ASLEEP;
}

int weft__thread_lower_priority(const struct weft__thread_identity *thread,
                                enum weft__low_priority priority)
{
    struct weft__scheduling present = {0};

    /* Only a privileged thread may clear reset-on-fork, so the flags must stay as they are. If the
     * kernel refuses to tell them, they are taken to be an ordinary thread's, which are zero. */
    syscall(SYS_sched_getattr, thread->id, &present, sizeof present, 0);

    struct weft__scheduling lowered = {.size = sizeof lowered,
                                       .policy = priority == WEFT__PRIORITY_IDLE ? SCHED_IDLE
                                                                                 : SCHED_OTHER,
                                       .flags = present.flags,
                                       .nice = LOWEST_NICE};

    return result_of(syscall(SYS_sched_setattr, thread->id, &lowered, 0));
}

int weft__thread_get_cpus(const struct weft__thread_identity *thread, struct weft__cpu_list *cpus)
{
    return result_of(sched_getaffinity(thread->id, sizeof *cpus, (cpu_set_t *)cpus));
}

int weft__thread_set_cpus(const struct weft__thread_identity *thread,
                          const struct weft__cpu_list *cpus)
{
    return result_of(sched_setaffinity(thread->id, sizeof *cpus, (const cpu_set_t *)cpus));
}
