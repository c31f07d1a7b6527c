/* A range lies inside the file and is the one that was asked for, each status has its cause, and a
 * date survives being written and read. */
#include "target.h"

#include "http/message/date.h"
#include "http/server/conditions.h"

#include <inttypes.h>

/* An input is this, and then lines. A line's first byte chooses a header, and the rest is its
 * value. */
struct __attribute__((packed)) header {
    uint64_t size;
    uint32_t modified;
    uint8_t size_shift, method;
};

static const char *const names[] = {"Range",         "If-Range",          "If-Match",
                                    "If-None-Match", "If-Modified-Since", "If-Unmodified-Since"};
static const char *const methods[] = {"GET", "HEAD", "PUT"};
static const time_t END_OF_9999 = 253402300799;

static void check_round_trip(time_t instant)
{
    char text[DATE_LENGTH + 1];
    time_t again;

    weft__http_date_write(text, instant);
    HOLDS(strlen(text) == DATE_LENGTH);
    HOLDS(weft__http_date_read(text, &again));
    HOLDS(again == instant || instant < 0 || instant > END_OF_9999);
}

static void check_range(const char *asked, uint64_t size, struct byte_range range)
{
    const char *dash = strchr(asked, '-');
    uint64_t last = dash[1] ? strtoumax(dash + 1, NULL, 10) : UINT64_MAX;

    HOLDS(range.count > 0 && range.first < size && range.count <= size - range.first);
    HOLDS(strncasecmp(asked, "bytes=", 6) == 0);
    HOLDS(strspn(asked + 6, "0123456789-") == strlen(asked + 6) && !strchr(dash + 1, '-'));
    if (dash == asked + 6) {
        HOLDS(range.first + range.count == size && range.count == (last < size ? last : size));
    } else {
        HOLDS(range.first == strtoumax(asked + 6, NULL, 10));
        HOLDS(range.first + range.count - 1 == (last < size ? last : size - 1));
    }
}

static void check_verdict(const struct text *headers, const char *method,
                          const struct file_version *file)
{
    const char *asked = weft__http_fields_find(headers, "Range");
    const char *match = weft__http_fields_find(headers, "If-Match");
    const char *none_match = weft__http_fields_find(headers, "If-None-Match");
    struct byte_range range;
    int status = weft__http_judge_conditions(headers, method, file, &range);

    if (match && !strstr(match, file->tag) && !strchr(match, '*'))
        HOLDS(status == 412);
    if (none_match && strcmp(none_match, file->tag) == 0)
        HOLDS(status == 304 || status == 412);

    if (status == 200) {
        HOLDS(range.first == 0 && range.count == file->size);
    } else if (status == 304) {
        HOLDS(strcmp(method, "PUT") != 0);
        HOLDS(none_match ? strstr(none_match, file->tag) || strchr(none_match, '*')
                         : weft__http_fields_find(headers, "If-Modified-Since") != NULL);
    } else if (status == 412) {
        HOLDS(match || none_match || weft__http_fields_find(headers, "If-Unmodified-Since"));
    } else {
        HOLDS((status == 206 || status == 416) && asked && strcmp(method, "GET") == 0);
        if (status == 206)
            check_range(asked, file->size, range);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct header header;
    struct text headers = {0};
    time_t instant;

    if (size < sizeof header)
        return 0;
    memcpy(&header, data, sizeof header);

    char *lines = strndup((const char *)data + sizeof header, size - sizeof header), *rest;

    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *name = names[(uint8_t)line[0] % (sizeof names / sizeof *names)];

        HOLDS(weft__http_fields_add(&headers, slice_of(name), slice_of(line + 1)) == 0);
        if (weft__http_date_read(line + 1, &instant))
            check_round_trip(instant);
    }

    /* A file's size is an off_t, so it has at most 63 bits. */
    struct file_version file = {"\"tag\"", header.modified,
                                header.size >> (1 + header.size_shift % 63)};

    check_verdict(&headers, methods[header.method % (sizeof methods / sizeof *methods)], &file);
    check_round_trip((time_t)file.size);
    text_free(&headers);
    free(lines);
    return 0;
}
