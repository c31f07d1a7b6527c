/* The conditions are judged in the order of RFC 9110, section 13.2.2. */
#include "conditions.h"

#include "http/message/date.h"

static bool lists_tag(const char *list, const char *tag, bool may_be_weak)
{
    struct slice rest = slice_of(list), item;

    while (weft__http_list_next(&rest, &item)) {
        if (may_be_weak && item.length > 2 && memcmp(item.data, "W/", 2) == 0)
            item = (struct slice){item.data + 2, item.length - 2};
        if (slice_is(item, SLICE("*")) ||
            (item.length == strlen(tag) && memcmp(item.data, tag, item.length) == 0))
            return true;
    }
    return false;
}

static bool read_date(const struct text *headers, const char *name, time_t *date)
{
    const char *value = weft__http_fields_find(headers, name);

    return value && weft__http_date_read(value, date);
}

static bool is_range_current(const struct text *headers, const struct file_version *file)
{
    const char *condition = weft__http_fields_find(headers, "if-range");
    time_t date;

    return !condition || strcmp(condition, file->tag) == 0 ||
           (weft__http_date_read(condition, &date) && date == file->modified);
}

/* A server may ignore a Range header, and this one ignores any that is not one range of bytes. */
static int judge_range(const char *header, uint64_t size, struct byte_range *range)
{
    static const char unit[] = "bytes=";
    const char *dash = strchr(header, '-');

    if (!slice_starts_with(slice_of(header), SLICE(unit)) || !dash || size == 0)
        return 200;

    struct slice before = {header + strlen(unit), (size_t)(dash - header) - strlen(unit)};
    struct slice after = slice_of(dash + 1);
    int64_t first = weft__http_read_number(before), last = weft__http_read_number(after);

    if (before.length == 0 && last >= 0) {
        if (last == 0)
            return 416;
        range->count = (uint64_t)last < size ? (uint64_t)last : size;
        range->first = size - range->count;
        return 206;
    }
    if (first < 0 || (after.length > 0 && last < first))
        return 200;
    if ((uint64_t)first >= size)
        return 416;
    range->first = (uint64_t)first;
    range->count = (last >= 0 && (uint64_t)last < size ? (uint64_t)last + 1 : size) - range->first;
    return 206;
}

int weft__http_judge_conditions(const struct text *headers, const char *method,
                                const struct file_version *file, struct byte_range *range)
{
    const char *match = weft__http_fields_find(headers, "if-match");
    const char *none_match = weft__http_fields_find(headers, "if-none-match");
    const char *wanted = weft__http_fields_find(headers, "range");
    bool is_get = strcmp(method, "GET") == 0, only_reads = is_get || strcmp(method, "HEAD") == 0;
    time_t date;

    *range = (struct byte_range){0, file->size};
    if (match ? !lists_tag(match, file->tag, false)
              : read_date(headers, "if-unmodified-since", &date) && file->modified > date)
        return 412;
    if (none_match ? lists_tag(none_match, file->tag, true)
                   : only_reads && read_date(headers, "if-modified-since", &date) &&
                         file->modified <= date)
        return only_reads ? 304 : 412;
    return is_get && wanted && is_range_current(headers, file)
               ? judge_range(wanted, file->size, range)
               : 200;
}
