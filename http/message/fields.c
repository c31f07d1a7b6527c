/* Searching and editing lists of fields. RFC 9110, section 5, gives the syntax. */
#include "fields.h"

#include <errno.h>

bool weft__http_fields_next(const struct text *fields, weft_http_field *field)
{
    const char *name = field->name ? field->value + strlen(field->value) + 1 : fields->data;

    if (fields->length == 0 || name == fields->data + fields->length)
        return false;
    *field = (weft_http_field){name, name + strlen(name) + 1};
    return true;
}

const char *weft__http_fields_find(const struct text *fields, const char *name)
{
    struct slice wanted = slice_of(name);

    EACH_FIELD(field, fields)
    {
        if (slice_is(name_of(field), wanted))
            return field.value;
    }
    return NULL;
}

int weft__http_fields_add(struct text *fields, struct slice name, struct slice value)
{
    if (text_reserve(fields, name.length + value.length + 2) < 0)
        return -ENOMEM;
    text_put(fields, name.data, name.length);
    text_put(fields, "", 1);
    text_put(fields, value.data, value.length);
    text_put(fields, "", 1);
    return 0;
}

void weft__http_fields_remove_if(struct text *fields,
                                 bool (*is_unwanted)(struct slice name, struct slice argument),
                                 struct slice argument)
{
    size_t kept = 0;

    for (size_t at = 0, size; at < fields->length; at += size) {
        struct slice name = slice_of(fields->data + at);

        size = name.length + strlen(name.data + name.length + 1) + 2;
        if (!is_unwanted(name, argument)) {
            memmove(fields->data + kept, name.data, size);
            kept += size;
        }
    }
    fields->length = kept;
}

void weft__http_fields_remove(struct text *fields, struct slice name)
{
    weft__http_fields_remove_if(fields, slice_is, name);
}

bool weft__http_fields_mention(const struct text *fields, struct slice name, struct slice word)
{
    EACH_FIELD(field, fields)
    {
        if (slice_is(name_of(field), name) && weft__http_list_has(slice_of(field.value), word))
            return true;
    }
    return false;
}

bool weft__http_list_next(struct slice *list, struct slice *item)
{
    while (list->length > 0) {
        const char *comma = memchr(list->data, ',', list->length);
        size_t length = comma ? (size_t)(comma - list->data) : list->length;
        size_t taken = comma ? length + 1 : length;

        *item = weft__http_trim((struct slice){list->data, length});
        *list = (struct slice){list->data + taken, list->length - taken};
        if (item->length > 0)
            return true;
    }
    return false;
}

bool weft__http_list_has(struct slice list, struct slice word)
{
    for (struct slice item; weft__http_list_next(&list, &item);) {
        if (slice_is(item, word))
            return true;
    }
    return false;
}

struct slice weft__http_trim(struct slice slice)
{
    while (slice.length > 0 && is_blank(slice.data[0]))
        slice = (struct slice){slice.data + 1, slice.length - 1};
    while (slice.length > 0 && is_blank(slice.data[slice.length - 1]))
        slice.length--;
    return slice;
}

bool weft__http_is_token(struct slice slice)
{
    static const bool is_allowed[256] = {
        ['0' ... '9'] = true, ['A' ... 'Z'] = true, ['^' ... 'z'] = true, ['#' ... '\''] = true,
        ['!'] = true,         ['*'] = true,         ['+'] = true,         ['-'] = true,
        ['.'] = true,         ['|'] = true,         ['~'] = true,
    };

    for (size_t i = 0; i < slice.length; i++) {
        if (!is_allowed[(unsigned char)slice.data[i]])
            return false;
    }
    return slice.length > 0;
}

bool weft__http_is_field_value(struct slice slice)
{
    static const bool is_control[256] = {[0 ... 8] = true, [10 ... 31] = true, [127] = true};
    bool has_control = false;

    for (size_t i = 0; i < slice.length; i++)
        has_control |= is_control[(unsigned char)slice.data[i]];
    return !has_control;
}

int64_t weft__http_read_number(struct slice digits)
{
    int64_t number = 0;

    for (size_t i = 0; i < digits.length; i++) {
        int digit = digits.data[i] - '0';

        if (digit < 0 || digit > 9)
            return -1;
        number = number > (INT64_MAX - digit) / 10 ? INT64_MAX : number * 10 + digit;
    }
    return digits.length > 0 ? number : -1;
}
