/* The stand-in kernel's table of descriptors, and the system calls on its files. */
#include "stand_in/kernel/parts.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum {
    FIRST_DESCRIPTOR = 3,
    MOST_FILES = 6
};

static struct {
    struct kernel_file files[MOST_FILES];
    unsigned count;
    struct kernel_file *by_descriptor[KERNEL_LAST_DESCRIPTOR + 1];
    struct model_signal closes;
} table;

void kernel_reset(unsigned completions)
{
    memset(&table, 0, sizeof table);
    table.closes.orders_memory = true;
    kernel_reset_sets();
    kernel_reset_rings(completions);
}

void kernel_check_all_closed(void)
{
    for (unsigned i = 0; i < table.count; i++)
        MODEL_ASSERT(table.files[i].is_closed);
}

struct kernel_file *kernel_open(void)
{
    int descriptor = FIRST_DESCRIPTOR;

    while (descriptor <= KERNEL_LAST_DESCRIPTOR && table.by_descriptor[descriptor])
        descriptor++;
    MODEL_ASSERT(descriptor <= KERNEL_LAST_DESCRIPTOR && table.count < MOST_FILES);
    kernel_acquire(&table.closes);

    struct kernel_file *file = table.by_descriptor[descriptor] = &table.files[table.count++];
    *file = (struct kernel_file){.identity = (unsigned char)table.count, .descriptor = descriptor};
    return file;
}

struct kernel_file *kernel_use(int descriptor)
{
    MODEL_ASSERT(descriptor >= FIRST_DESCRIPTOR && descriptor <= KERNEL_LAST_DESCRIPTOR);

    struct kernel_file *open_file = table.by_descriptor[descriptor];
    MODEL_ASSERT(open_file);
    weft__note_read(&open_file->is_closed);
    return open_file;
}

uint32_t kernel_file_events(int descriptor)
{
    const struct kernel_file *file = table.by_descriptor[descriptor];

    return (file->unread ? EPOLLIN : 0) | (file->has_hung_up ? EPOLLIN | EPOLLRDHUP : 0) |
           (file->room ? EPOLLOUT : 0);
}

static void announce(const struct kernel_file *file, uint32_t events)
{
    if (!file->is_closed)
        kernel_announce(file->descriptor, events);
}

void kernel_deliver(struct kernel_file *file, size_t count)
{
    model_step("the peer sends");
    file->unread += count;
    announce(file, EPOLLIN);
}

void kernel_hang_up(struct kernel_file *file)
{
    model_step("the peer hangs up");
    file->has_hung_up = true;
    announce(file, EPOLLIN | EPOLLRDHUP);
}

void kernel_make_room(struct kernel_file *file, size_t count)
{
    model_step("the peer makes room");
    file->room += count;
    announce(file, EPOLLOUT);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static struct kernel_file *use_with(int descriptor, const unsigned char *data)
{
    struct kernel_file *file = kernel_use(descriptor);

    weft__note_read(data);
    MODEL_ASSERT(data[0] == file->identity);
    return file;
}

ssize_t kernel_receive(int descriptor, void *data, size_t size)
{
    struct kernel_file *file = use_with(descriptor, data);

    if (file->unread == 0)
        return file->has_hung_up ? 0 : -EAGAIN;
    weft__note_write(data);
    size = least(size, file->unread);
    file->unread -= size;
    return (ssize_t)size;
}

ssize_t kernel_send(int descriptor, const void *data, size_t size)
{
    struct kernel_file *file = use_with(descriptor, data);

    if (file->room == 0)
        return -EAGAIN;
    size = least(least(size, file->room), file->longest_send ? file->longest_send : size);
    file->room -= size;
    file->sent += size;
    file->runs += data != file->next_run;
    file->next_run = (const char *)data + size;
    return (ssize_t)size;
}

static ssize_t with_errno(ssize_t result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

ssize_t __wrap_recv(int descriptor, void *data, size_t size, int flags)
{
    model_step("recv");
    MODEL_ASSERT(flags & MSG_DONTWAIT);
    return with_errno(kernel_receive(descriptor, data, size));
}

ssize_t __wrap_send(int descriptor, const void *data, size_t size, int flags)
{
    model_step("send");
    MODEL_ASSERT(flags & MSG_DONTWAIT);
    return with_errno(kernel_send(descriptor, data, size));
}

/* Models read only blocking descriptors, where a read that finds nothing would hold its thread. */
ssize_t __wrap_read(int descriptor, void *data, size_t size)
{
    model_step("read");

    ssize_t length = kernel_receive(descriptor, data, size);
    MODEL_ASSERT(length != -EAGAIN);
    return length;
}

int __wrap_poll(struct pollfd *asked, nfds_t count, int timeout)
{
    model_step("poll");
    MODEL_ASSERT(count == 1 && timeout == 0);
    asked->revents = (short)(kernel_file_events(kernel_use(asked->fd)->descriptor) & asked->events);
    return asked->revents != 0;
}

int __wrap_accept4(int descriptor)
{
    model_step("accept");

    struct kernel_file *listener = kernel_use(descriptor);
    if (listener->unread == 0)
        return (int)with_errno(-EAGAIN);
    listener->unread--;
    return kernel_open()->descriptor;
}

int __wrap_fsync(int descriptor)
{
    model_step("fsync");
    kernel_use(descriptor)->syncs++;
    return 0;
}

int __wrap_getsockopt(int descriptor, int level, int name, void *value, socklen_t *size)
{
    (void)level, (void)name;
    kernel_use(descriptor);
    memset(value, 0, *size);
    return 0;
}

int __wrap_close(int descriptor)
{
    model_step("close");
    if (descriptor < FIRST_SET) {
        struct kernel_file *file = kernel_use(descriptor);

        weft__note_write(&file->is_closed);
        file->is_closed = true;
        table.by_descriptor[descriptor] = NULL;
        model_post(&table.closes);
    }
    kernel_forget(descriptor);
    return 0;
}
