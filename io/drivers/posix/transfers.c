/* The system calls that move bytes, datagrams and descriptors through sockets. */
#include "io/drivers/posix/transfers.h"

#include "base/linux/descriptor.h"
#include "io/core/address.h"
#include "io/core/buffer_pool.h"

#include <string.h>

ssize_t weft__attempt_receive(struct weft__operation *operation)
{
    return weft__system_result(recv(weft__descriptor_of(operation), operation->data,
                                    weft__attempt_size(operation), weft__receive_flags(operation)));
}

ssize_t weft__attempt_receive_pooled(struct weft__operation *operation)
{
    if (!(operation->buffer = weft__buffer_take_for_receive(weft__own_driver())))
        return -ENOMEM;
    operation->data = operation->buffer->data;
    return weft__attempt_receive(operation);
}

ssize_t weft__attempt_send(struct weft__operation *operation)
{
    return weft__system_result(send(weft__descriptor_of(operation), weft__unsent(operation),
                                    weft__attempt_size(operation), WEFT__SEND_FLAGS));
}

struct msghdr weft__message_from(const struct iovec *parts, size_t count, weft_address *source)
{
    return (struct msghdr){.msg_name = source ? &source->any : NULL,
                           .msg_namelen = source ? WEFT__ADDRESS_ROOM : 0,
                           .msg_iov = (struct iovec *)parts,
                           .msg_iovlen = count};
}

void weft__finish_source(weft_address *source, socklen_t length)
{
    source->length = length < WEFT__ADDRESS_ROOM ? length : WEFT__ADDRESS_ROOM;
    memset((char *)&source->un + source->length, 0, WEFT__ADDRESS_ROOM - source->length);
}

struct msghdr weft__message_to(struct iovec *part, const weft_address *destination)
{
    return (struct msghdr){.msg_name = destination->length ? (void *)&destination->any : NULL,
                           .msg_namelen = destination->length,
                           .msg_iov = part,
                           .msg_iovlen = 1};
}

ssize_t weft__attempt_receive_parts(struct weft__operation *operation)
{
    struct weft__slice slice;

    weft__cursor_slice(&operation->parts, weft__attempt_size(operation), &slice);

    struct msghdr message = weft__message_from(slice.parts, slice.count, operation->source);
    ssize_t length =
        recvmsg(weft__descriptor_of(operation), &message, weft__receive_flags(operation));

    if (length < 0)
        return -errno;
    if (operation->source)
        weft__finish_source(operation->source, message.msg_namelen);
    return (size_t)length > slice.size ? -EMSGSIZE : length;
}

ssize_t weft__attempt_send_parts(struct weft__operation *operation)
{
    struct weft__slice slice;

    weft__cursor_slice(&operation->parts, weft__attempt_size(operation), &slice);
    if (!(weft__request_of(operation)->traits & WEFT__STREAM) && slice.size < operation->size)
        return -EMSGSIZE;

    struct msghdr message = weft__message_from(slice.parts, slice.count, NULL);
    return weft__system_result(sendmsg(weft__descriptor_of(operation), &message, WEFT__SEND_FLAGS));
}

ssize_t weft__attempt_send_to(struct weft__operation *operation)
{
    struct iovec part = {operation->data, weft__attempt_size(operation)};
    struct msghdr message = weft__message_to(&part, operation->destination);

    return weft__system_result(sendmsg(weft__descriptor_of(operation), &message, WEFT__SEND_FLAGS));
}

ssize_t weft__attempt_receive_batch(struct weft__operation *operation)
{
    weft_datagram *datagrams = operation->batch.datagrams;
    struct mmsghdr messages[WEFT_DATAGRAMS_MAX];
    struct iovec parts[WEFT_DATAGRAMS_MAX];

    for (size_t i = 0; i < operation->batch.count; i++) {
        parts[i] = (struct iovec){datagrams[i].data, datagrams[i].capacity};
        messages[i] =
            (struct mmsghdr){.msg_hdr = weft__message_from(&parts[i], 1, &datagrams[i].peer)};
    }

    int count = weft__system_status(recvmmsg(weft__descriptor_of(operation), messages,
                                             (unsigned)operation->batch.count, MSG_DONTWAIT, NULL));
    for (size_t i = 0; i < operation->batch.count && (int)i < count; i++) {
        datagrams[i].length = messages[i].msg_len;
        datagrams[i].is_truncated = messages[i].msg_hdr.msg_flags & MSG_TRUNC;
        weft__finish_source(&datagrams[i].peer, messages[i].msg_hdr.msg_namelen);
    }
    return count;
}

ssize_t weft__attempt_send_batch(struct weft__operation *operation)
{
    const weft_datagram *datagrams = operation->batch.datagrams;
    struct mmsghdr messages[WEFT_DATAGRAMS_MAX];
    struct iovec parts[WEFT_DATAGRAMS_MAX];
    unsigned count = 0;

    for (; count < operation->batch.count && datagrams[count].peer.length <= WEFT__ADDRESS_ROOM;
         count++) {
        parts[count] = (struct iovec){datagrams[count].data, datagrams[count].length};
        messages[count] =
            (struct mmsghdr){.msg_hdr = weft__message_to(&parts[count], &datagrams[count].peer)};
    }
    if (count == 0)
        return -EINVAL;
    return weft__system_result(
        sendmmsg(weft__descriptor_of(operation), messages, count, WEFT__SEND_FLAGS));
}

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(WEFT_DESCRIPTORS_MAX * sizeof(int)) + CMSG_SPACE(sizeof(struct ucred))];
};

ssize_t weft__attempt_send_descriptors(struct weft__operation *operation)
{
    size_t size = operation->passed.count * sizeof(int);
    struct iovec part = {operation->data, weft__attempt_size(operation)};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union control control = {.room = {0}};

    if (size > 0) {
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.room + CMSG_LEN(0), operation->passed.numbers, size);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return weft__system_result(sendmsg(weft__descriptor_of(operation), &message, WEFT__SEND_FLAGS));
}

void weft__unpack_descriptors(const struct cmsghdr *header, weft_descriptors *descriptors,
                              size_t capacity)
{
    for (size_t at = CMSG_LEN(0); at < header->cmsg_len; at += sizeof(int)) {
        int number;

        memcpy(&number, (const char *)header + at, sizeof number);
        if (descriptors->count == capacity) {
            descriptors->is_truncated = true;
            close(number);
        } else if ((number = weft__new_descriptor(number)) < 0) {
            descriptors->is_truncated = true;
        } else {
            descriptors->numbers[descriptors->count++] = number;
        }
    }
}

ssize_t weft__attempt_receive_descriptors(struct weft__operation *operation)
{
    weft_descriptors *descriptors = operation->received;
    struct iovec part = {operation->data, weft__attempt_size(operation)};
    union control control;
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t length =
        recvmsg(weft__descriptor_of(operation), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    if (length < 0)
        return -errno;

    bool is_cut = message.msg_flags & MSG_TRUNC;
    descriptors->is_truncated = message.msg_flags & MSG_CTRUNC;
    for (struct cmsghdr *header = CMSG_FIRSTHDR(&message); header;
         header = CMSG_NXTHDR(&message, header)) {
        if (header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
            weft__unpack_descriptors(header, descriptors, is_cut ? 0 : descriptors->capacity);
    }
    return is_cut ? -EMSGSIZE : length;
}
