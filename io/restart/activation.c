/* Taking the sockets that a service manager or a predecessor has passed, as sd_listen_fds(3)
 * describes them. A predecessor adds one more descriptor after those: see successor.c. */
#include "base/text.h"
#include "io/core/control.h"

#include <limits.h>
#include <string.h>
#include <weft/restart.h>

/* Gives a whole decimal number, or -EINVAL. */
static int read_number(const char *text)
{
    uint64_t number;

    /* The bound leaves room to add WEFT__FIRST_ACTIVATED and one more descriptor. */
    return text && weft__text_number(weft__text_of(text), &number) && number / 10 < INT_MAX / 10
               ? (int)number
               : -EINVAL;
}

/* Fills in the entries, with empty handles. Says whether there is one name for each. */
static bool read_names(const char *names, weft_named_socket *sockets, int count)
{
    for (int i = 0; i < count; i++) {
        size_t length = names ? strcspn(names, ":") : 0;

        if (length >= sizeof sockets[i].name || (names && !names[length] != (i + 1 == count)))
            return false;
        sockets[i] = (weft_named_socket){.name = "unknown"};
        if (length > 0) {
            memcpy(sockets[i].name, names, length);
            sockets[i].name[length] = '\0';
        }
        if (names)
            names += length + 1;
    }
    return true;
}

static int consume(int descriptors)
{
    return weft__control_system(
        weft__current_io(),
        &(struct weft__control){.kind = WEFT__CONSUME_ACTIVATION, .activated = descriptors});
}

static int adopt_all(weft_named_socket *sockets, int count, weft_socket *predecessor)
{
    int status = 0;

    for (int i = 0; i < count && status == 0; i++) {
        status = weft_socket_adopt(&sockets[i].socket, WEFT__FIRST_ACTIVATED + i);
        /* A manager may also pass a FIFO or a file. Each is open, so -EBADF means O_PATH. */
        if (status == -ENOTSOCK || status == -EBADF)
            status = 0;
    }
    if (status == 0 && predecessor)
        status = weft_socket_adopt(predecessor, WEFT__FIRST_ACTIVATED + count);
    for (int i = 0; i < count && status < 0; i++) {
        weft_close(sockets[i].socket);
        sockets[i].socket = (weft_socket){{0}};
    }
    return status;
}

int weft_activation_take(weft_named_socket *sockets, size_t capacity, weft_socket *predecessor)
{
    struct weft__activation given = {0};
    weft_socket link = {{0}};
    int own_id = weft__control_system(
        weft__current_io(),
        &(struct weft__control){.kind = WEFT__READ_ACTIVATION, .activation = &given});

    if (predecessor)
        *predecessor = link;
    if (own_id < 0)
        return own_id;
    if (!given.process || !given.count)
        return 0;

    int addressee = read_number(given.process), count = read_number(given.count);
    if (addressee > 0 && addressee != own_id)
        return consume(0);
    if (addressee <= 0 || count < 0 ||
        (given.predecessor && read_number(given.predecessor) != WEFT__FIRST_ACTIVATED + count))
        return -EINVAL;
    if ((size_t)count > capacity)
        return -ENOBUFS;
    if (!read_names(given.names, sockets, count))
        return -EINVAL;

    bool is_successor = given.predecessor != NULL;
    int status =
        consume(count + is_successor) ?: adopt_all(sockets, count, is_successor ? &link : NULL);
    if (predecessor)
        *predecessor = link;
    else
        weft_close(link);
    return status ?: count;
}
