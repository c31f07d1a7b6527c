/* Loading the kernel's small text files. */
#include "base/linux/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Files in /proc do not know their size, so the buffer grows until a read gives nothing. */
static char *read_to_end(int descriptor, size_t *length)
{
    char *data = NULL;
    size_t used = 0, capacity = 0;

    for (;;) {
        if (used == capacity) {
            char *larger = malloc(capacity = capacity ? capacity * 4 : 1024);

            if (larger && used)
                memcpy(larger, data, used);
            free(data);
            if (!(data = larger))
                return NULL;
        }
        ssize_t count = read(descriptor, data + used, capacity - used);

        if (count > 0) {
            used += (size_t)count;
        } else if (count == 0) {
            *length = used;
            return data;
        } else if (errno != EINTR) {
            free(data);
            return NULL;
        }
    }
}

__attribute__((format(printf, 2, 0))) static char *load(size_t *length, const char *format,
                                                        va_list arguments)
{
    char path[PATH_MAX];
    int needed = vsnprintf(path, sizeof path, format, arguments), descriptor;

    *length = 0;
    if (needed < 0 || (size_t)needed >= sizeof path)
        return NULL;
    do
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
    while (descriptor < 0 && errno == EINTR);
    if (descriptor < 0)
        return NULL;

    char *data = read_to_end(descriptor, length);
    close(descriptor);
    return data;
}

char *weft__text_load(size_t *length, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *data = load(length, format, arguments);
    va_end(arguments);
    return data;
}

void weft__cpu_list_load(struct weft__cpu_list *list, const char *format, ...)
{
    va_list arguments;
    size_t length;

    va_start(arguments, format);
    char *text = load(&length, format, arguments);
    va_end(arguments);
    weft__cpu_list_parse(list, text, length);
    free(text);
}
