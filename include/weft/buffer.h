/** @file
 * The runtime's pool of I/O buffers.
 *
 * The pool grows on demand, and keeps its memory until the runtime is destroyed, which also ends
 * the life of every buffer.
 */
#pragma once

#include <weft/detail/preprocessor.h>

WEFT__BEGIN_DECLS

/** The largest buffer, in bytes. */
#define WEFT_BUFFER_MAX (1024 * 1024)

/** A pooled buffer. Only the pool makes these, so later versions may add fields. Its holder may
 * change `length` and the bytes. */
typedef struct weft_buffer {
    char *data;      /**< Aligned to 4,096 bytes. */
    size_t length;   /**< How many bytes are in use. */
    size_t capacity; /**< How many there is room for. */
} weft_buffer;

/** Takes an empty buffer with room for at least `capacity` bytes. Returns 0; `-EINVAL` past
 * #WEFT_BUFFER_MAX; `-ENOMEM`; or `-EPERM` off a worker. After a failure `*buffer` is NULL. */
WEFT__API int weft_buffer_acquire(weft_buffer **buffer, size_t capacity);

/** Gives `*buffer` back and sets it to NULL. If it is NULL already, does nothing. Any thread. */
WEFT__API void weft_buffer_release(weft_buffer **buffer);

WEFT__END_DECLS
