/* The methods of the BIO over a byte queue. */
#include "io/stream/tls/bio.h"

#include <errno.h>
#include <string.h>

static BIO_METHOD *method;

static int read_records(BIO *bio, char *data, size_t size, size_t *done)
{
    struct weft__byte_queue *queue = &((struct weft__tls_records *)BIO_get_data(bio))->queue;

    BIO_clear_retry_flags(bio);
    if ((*done = size < weft__bytes_length(queue) ? size : weft__bytes_length(queue)) == 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(data, weft__bytes_front(queue), *done);
    queue->start += *done;
    weft__bytes_free_if_empty(queue);
    return 1;
}

static int write_records(BIO *bio, const char *data, size_t size, size_t *done)
{
    struct weft__tls_records *records = BIO_get_data(bio);

    BIO_clear_retry_flags(bio);
    *done = weft__bytes_append(&records->queue, data, size, records->io) == 0 ? size : 0;
    records->has_lacked_memory |= *done != size;
    return *done == size;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
    const struct weft__tls_records *records = BIO_get_data(bio);

    (void)number, (void)pointer;
    if (command == BIO_CTRL_PENDING)
        return (long)weft__bytes_length(&records->queue);
    return command == BIO_CTRL_FLUSH;
}

int weft__tls_prepare_bio(void)
{
    if (method)
        return 0;
    if (!(method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "weft")))
        return -ENOMEM;
    BIO_meth_set_read_ex(method, read_records);
    BIO_meth_set_write_ex(method, write_records);
    BIO_meth_set_ctrl(method, control);
    return 0;
}

BIO *weft__tls_bio_new(struct weft__tls_records *records)
{
    BIO *bio = BIO_new(method);

    if (bio) {
        BIO_set_data(bio, records);
        BIO_set_init(bio, 1);
    }
    return bio;
}
