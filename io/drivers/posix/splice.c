/* sendfile and splice. */
#include "io/drivers/posix/splice.h"

#include "io/drivers/posix/sigpipe.h"
#include "io/drivers/posix/sockets.h"

#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int other_of(const struct weft__operation *operation)
{
    return weft__descriptor_in(operation->copy.other);
}

int weft__measure_pipe(struct weft__handle *reader, struct weft__handle *writer)
{
    struct stat read_end, write_end;
    int held;

    if ((weft__load(&reader->traits, RELAXED) | weft__load(&writer->traits, RELAXED)) &
        WEFT__BLOCKING)
        return -EINVAL;
    if (fstat(weft__descriptor_in(reader), &read_end) < 0 ||
        fstat(weft__descriptor_in(writer), &write_end) < 0)
        return -errno;
    /* With the ends of two pipes, the copy would wait for bytes that never come out. */
    if (!S_ISFIFO(read_end.st_mode) || read_end.st_dev != write_end.st_dev ||
        read_end.st_ino != write_end.st_ino)
        return -EINVAL;
    return ioctl(weft__descriptor_in(reader), FIONREAD, &held) < 0 ? -errno : held;
}

ssize_t weft__attempt_send_file(struct weft__operation *operation)
{
    off_t offset = (off_t)operation->copy.offset;
    int status = weft__restore_nonblocking(operation->handle);

    if (status < 0)
        return status;

    bool was_blocked = weft__sigpipe_block();
    ssize_t sent =
        sendfile(weft__descriptor_of(operation), other_of(operation), &offset, operation->size);

    return weft__sigpipe_restore(was_blocked, sent, operation->size);
}

static ssize_t splice_once(struct weft__operation *operation, int from, int to)
{
    int status = weft__request_of(operation)->traits & WEFT__BLOCKING
                     ? -EINVAL
                     : weft__restore_nonblocking(operation->handle);

    if (status < 0)
        return status;

    bool was_blocked = weft__sigpipe_block();
    ssize_t moved = splice(from, NULL, to, NULL, operation->size, SPLICE_F_NONBLOCK);
    return weft__sigpipe_restore(was_blocked, moved, operation->size);
}

static bool is_at_mark(int socket)
{
    int answer;

    return ioctl(socket, SIOCATMARK, &answer) == 0 && answer;
}

/* splice stops at the mark of TCP's urgent data, and reports that as the end of the input or as
 * EAGAIN. If the socket is at the mark, this moves the next byte into the empty pipe with recv and
 * write. Otherwise it gives `result` back. */
static ssize_t pass_urgent_mark(int socket, int pipe, ssize_t result)
{
    char byte;

    if (!is_at_mark(socket))
        return result;
    /* The byte leaves the socket only once the pipe has it. */
    result = weft__system_result(recv(socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT));
    if (result > 0)
        result = weft__system_result(write(pipe, &byte, 1));
    if (result <= 0)
        return result;
    /* TCP refuses a read at the mark while the thread has a signal pending. The caller's next
     * attempt would put the byte into the pipe again, so this one must try until it has gone. */
    do
        result = weft__system_result(recv(socket, &byte, 1, MSG_DONTWAIT));
    while ((result == -EAGAIN || result == -EINTR) && is_at_mark(socket));
    return result;
}

ssize_t weft__attempt_splice_in(struct weft__operation *operation)
{
    int socket = weft__descriptor_of(operation), pipe = other_of(operation);
    ssize_t result = splice_once(operation, socket, pipe);

    return result == 0 || result == -EAGAIN ? pass_urgent_mark(socket, pipe, result) : result;
}

ssize_t weft__attempt_splice_out(struct weft__operation *operation)
{
    return splice_once(operation, other_of(operation), weft__descriptor_of(operation));
}
