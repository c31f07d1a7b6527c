/* Descriptor passing. Each call is made in the task, so its control message can be on the stack. */
#include "io/net/socket.h"

#include <string.h>
#include <unistd.h>
#include <weft/passing.h>

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(WEFT_DESCRIPTORS_MAX * sizeof(int)) + CMSG_SPACE(sizeof(struct ucred))];
};

struct passing {
    struct weft__operation operation;
    weft_descriptors *descriptors;
};

static weft_descriptors *descriptors_of(struct weft__operation *operation)
{
    return WEFT__CONTAINER(operation, struct passing, operation)->descriptors;
}

static ssize_t send_now(struct weft__operation *operation)
{
    const weft_descriptors *descriptors = descriptors_of(operation);
    size_t size = descriptors->count * sizeof(int);
    struct iovec part = {operation->data, operation->size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union control control = {.room = {0}};

    if (size > 0) {
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.room + CMSG_LEN(0), descriptors->numbers, size);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return weft__system_result(
        sendmsg(operation->descriptor, &message, MSG_DONTWAIT | MSG_NOSIGNAL));
}

static const struct weft__operation_kind sending = {
    .attempt = send_now, .events = POLLOUT, .is_exclusive = true};

/* Other families would send the bytes and silently drop the descriptors. */
static int check_family(weft_socket socket)
{
    int family;
    int status = weft_socket_get_option(socket, SOL_SOCKET, SO_DOMAIN, &family, sizeof family);

    if (status < 0)
        return status;
    return family == AF_UNIX ? 0 : -EAFNOSUPPORT;
}

WEFT_ASYNC_DEFINE(ssize_t, weft_send_descriptors,
                  ((weft_socket, socket), (const void *, data), (size_t, size),
                   (const int *, descriptors), (size_t, count)),
                  (struct passing passing; weft_descriptors list; ssize_t result;))
{
    WEFT_BEGIN;
    if (self->size == 0 || self->count > WEFT_DESCRIPTORS_MAX)
        WEFT_RETURN(-EINVAL);
    if ((self->result = check_family(self->socket)) < 0)
        WEFT_RETURN(self->result);
    self->list = (weft_descriptors){.numbers = (int *)self->descriptors, .count = self->count};
    self->passing = (struct passing){
        {.kind = &sending, .data = (void *)self->data, .size = self->size}, &self->list};
    WEFT_AWAIT(self->result, weft__perform(self->socket.io, &self->passing.operation));
    WEFT_RETURN(self->result);
}

static void unpack(const struct cmsghdr *header, weft_descriptors *descriptors, size_t capacity)
{
    for (size_t at = CMSG_LEN(0); at < header->cmsg_len; at += sizeof(int)) {
        int number;

        memcpy(&number, (const char *)header + at, sizeof number);
        if (descriptors->count < capacity) {
            descriptors->numbers[descriptors->count++] = number;
        } else {
            descriptors->is_truncated = true;
            close(number);
        }
    }
}

static ssize_t receive_now(struct weft__operation *operation)
{
    weft_descriptors *descriptors = descriptors_of(operation);
    struct iovec part = {operation->data, operation->size};
    union control control;
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t length = recvmsg(operation->descriptor, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    if (length < 0)
        return -errno;

    bool is_cut = message.msg_flags & MSG_TRUNC;
    descriptors->is_truncated = message.msg_flags & MSG_CTRUNC;
    for (struct cmsghdr *header = CMSG_FIRSTHDR(&message); header;
         header = CMSG_NXTHDR(&message, header)) {
        if (header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
            unpack(header, descriptors, is_cut ? 0 : descriptors->capacity);
    }
    return is_cut ? -EMSGSIZE : length;
}

static const struct weft__operation_kind receiving = {
    .attempt = receive_now, .absorb = weft__absorb, .events = POLLIN, .is_exclusive = true};

WEFT_ASYNC_DEFINE(ssize_t, weft_recv_descriptors,
                  ((weft_socket, socket), (void *, data), (size_t, size),
                   (weft_descriptors *, descriptors)),
                  (struct passing passing; ssize_t result;))
{
    WEFT_BEGIN;
    self->descriptors->count = 0;
    self->descriptors->is_truncated = false;
    if (self->size == 0)
        WEFT_RETURN(-EINVAL);
    self->passing = (struct passing){{.kind = &receiving, .data = self->data, .size = self->size},
                                     self->descriptors};
    WEFT_AWAIT(self->result, weft__perform(self->socket.io, &self->passing.operation));
    WEFT_RETURN(self->result);
}
