/* Zero-copy sends pin memory and keep buffers. Both must stay within bounds. */
#include "io/host/host.h"

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define LOCKABLE (8 * MIB)

static size_t pinned_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    size_t kilobytes = 0;
    char line[200];

    CHECK(status);
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmPin:", 6) == 0 || strncmp(line, "VmLck:", 6) == 0)
            kilobytes += strtoul(line + 6, NULL, 10);
    }
    (void)fclose(status);
    return kilobytes * KIB;
}

/* Root in a container usually lacks this capability, and is then bound by the limit like anyone. */
static void submit_to_the_limit(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LOCKABLE, LOCKABLE}) < 0)
        cr_skip_test("too little memory may be locked");
    CHECK_EQ(syscall(SYS_capget, &header, sets), 0);
    sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
    CHECK_EQ(syscall(SYS_capset, &header, sets), 0);
}

enum {
    LARGE_BUFFERS = 12 /* Together they are more than may be locked. */
};

WEFT_ASYNC(ssize_t, send_from_many_buffers, (),
           (struct connection ends; weft_buffer * buffers[LARGE_BUFFERS]; int i;))
{
    WEFT_BEGIN;
    WEFT_AWAIT(open_connection(&self->ends));
    for (int i = 0; i < LARGE_BUFFERS; i++) {
        CHECK_EQ(weft_buffer_acquire(&self->buffers[i], WEFT_BUFFER_MAX), 0);
        make_sample(self->buffers[i]->data, self->buffers[i]->length = 32 * KIB, 0);
    }
    for (self->i = 0; self->i < LARGE_BUFFERS; self->i++) {
        CHECK_AWAIT(weft_send_zero_copy(self->ends.ours, &self->buffers[self->i]), 32 * KIB);
        CHECK_AWAIT(receive_sample(self->ends.theirs, 0, 32 * KIB), 32 * KIB);
        WEFT_AWAIT(settle());
    }
    WEFT_RETURN(0);
}

Test(memory, a_runtime_pins_at_most_half_of_what_may_be_locked)
{
    submit_to_the_limit();

    weft_runtime *runtime = START_RUNTIME(.workers = 2);
    for (int worker = 0; worker < 2; worker++)
        CHECK_EQ(CALL_ON(runtime, worker, send_from_many_buffers()), 0);
    CHECK_AT_MOST(pinned_bytes(), LOCKABLE / 2);
    stop_runtime(runtime);
}

Test(memory, several_runtimes_share_that_half)
{
    weft_runtime *runtimes[3];

    submit_to_the_limit();
    for (int i = 0; i < 3; i++) {
        runtimes[i] = START_RUNTIME(.workers = 1);
        CHECK_EQ(CALL_ON(runtimes[i], 0, send_from_many_buffers()), 0);
    }
    CHECK_AT_MOST(pinned_bytes(), LOCKABLE / 2);
    weft_runtime_destroy(runtimes[0]);
    weft_runtime_destroy(runtimes[1]);
    stop_runtime(runtimes[2]);
}

enum {
    BUFFER_SIZE = 32 * 1024,
    MOST_BUFFERS = 512,
};

/* Every buffer that the pool has handed out. Their number is the most that were held at once. */
static const char *seen[MOST_BUFFERS];
static size_t seen_count;

static void note_buffer(const weft_buffer *buffer)
{
    for (size_t i = 0; i < seen_count; i++) {
        if (seen[i] == buffer->data)
            return;
    }
    CHECK(seen_count < MOST_BUFFERS);
    seen[seen_count++] = buffer->data;
}

/* Sends until there is no more room, and gives how many bytes went. */
WEFT_ASYNC(ssize_t, send_until_full, ((weft_socket, socket), (size_t, size)),
           (weft_buffer * buffer; size_t total, sent; ssize_t result;))
{
    WEFT_BEGIN;
    self->total = 0;
    do {
        CHECK_EQ(weft_buffer_acquire(&self->buffer, BUFFER_SIZE), 0);
        note_buffer(self->buffer);
        make_sample(self->buffer->data, self->buffer->length = self->size, self->total);
        self->sent = 0;
        WEFT_AWAIT(self->result,
                   weft_timeout(0, weft_send_zero_copy(self->socket, &self->buffer, &self->sent)));
        weft_buffer_release(&self->buffer);
        self->total += self->sent;
    } while (self->result > 0);
    CHECK_EQ(self->result, -ETIMEDOUT);
    WEFT_RETURN((ssize_t)self->total);
}

Test(memory, small_zero_copy_sends_to_a_peer_that_never_reads_hold_few_buffers)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    struct visit visit = open_visit(runtime);
    ssize_t sent = CALL_ON(runtime, 0, send_until_full(visit.ours, 200));
    weft_socket peer;

    CHECK_EQ(weft_close(visit.ours), 0);
    CHECK_EQ(weft_socket_adopt(&peer, visit.theirs), 0);
    CHECK_EQ(CALL_ON(runtime, 0, receive_sample(peer, 0, SIZE_MAX)), sent);
    stop_runtime(runtime);
}

Test(memory, a_runtime_can_end_while_a_peer_has_not_read_its_zero_copy_sends)
{
    weft_runtime *runtime = START_RUNTIME(.workers = 1);
    struct visit visit = open_visit(runtime);
    ssize_t sent = CALL_ON(runtime, 0, send_until_full(visit.ours, BUFFER_SIZE));
    weft_socket peer;

    stop_runtime(runtime);
    runtime = START_RUNTIME(.workers = 1);
    CHECK_EQ(weft_socket_adopt(&peer, visit.theirs), 0);
    CHECK_EQ(CALL_ON(runtime, 0, receive_sample(peer, 0, SIZE_MAX)), sent);
    stop_runtime(runtime);
}
