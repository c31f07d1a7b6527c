/* Lists of headers, trailers or query parameters, and the syntax of their names and values.
 *
 * A list is a text in which each name and each value ends with a zero byte. */
#pragma once

#include "text.h"

#include <weft/http/exchange.h>

/* Part of a string. */
struct slice {
    const char *data;
    size_t length;
};

#define SLICE(literal) ((struct slice){literal, sizeof(literal) - 1})

static inline struct slice slice_of(const char *string)
{
    return (struct slice){string, strlen(string)};
}

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* HTTP's words are ASCII, so the program's locale must not take part as it does in strcasecmp. */
static inline char lower_case(char character)
{
    return character >= 'A' && character <= 'Z' ? (char)(character | 0x20) : character;
}

static inline bool slice_is(struct slice slice, struct slice other)
{
    if (slice.length != other.length)
        return false;
    for (size_t i = 0; i < slice.length; i++) {
        if (lower_case(slice.data[i]) != lower_case(other.data[i]))
            return false;
    }
    return true;
}

static inline bool slice_starts_with(struct slice slice, struct slice prefix)
{
    return slice.length >= prefix.length &&
           slice_is((struct slice){slice.data, prefix.length}, prefix);
}

/* For a field in a list, whose value follows its name. */
static inline struct slice name_of(weft_http_field field)
{
    return (struct slice){field.name, (size_t)(field.value - field.name) - 1};
}

#define EACH_FIELD(field, fields) \
    for (weft_http_field field = {0}; weft__http_fields_next(fields, &(field));)

bool weft__http_fields_next(const struct text *fields, weft_http_field *field);
const char *weft__http_fields_find(const struct text *fields, const char *name);

/* Adds the field whole or not at all. Returns 0 or -ENOMEM. */
int weft__http_fields_add(struct text *fields, struct slice name, struct slice value);

/* Removes each field for which `is_unwanted(its name, argument)` holds. */
void weft__http_fields_remove_if(struct text *fields,
                                 bool (*is_unwanted)(struct slice name, struct slice argument),
                                 struct slice argument);
void weft__http_fields_remove(struct text *fields, struct slice name);

/* Says whether any field of this name has `word` in its comma-separated list. */
bool weft__http_fields_mention(const struct text *fields, struct slice name, struct slice word);

/* Takes the next item that is not empty from a comma-separated list, and says if there was one. */
bool weft__http_list_next(struct slice *list, struct slice *item);
bool weft__http_list_has(struct slice list, struct slice word);

struct slice weft__http_trim(struct slice slice);
bool weft__http_is_token(struct slice slice);
bool weft__http_is_field_value(struct slice slice);

/* Reads a whole decimal number. Gives -1 if it is malformed, and INT64_MAX if it is larger. */
int64_t weft__http_read_number(struct slice digits);

enum {
    NUMBER_SIZE = 20
};

/* Writes a number in base 10 or 16 at the end of `room`. */
static inline struct slice write_number(char room[NUMBER_SIZE], uint64_t number, unsigned base)
{
    char *first = room + NUMBER_SIZE;

    do
        *--first = "0123456789abcdef"[number % base];
    while ((number /= base) > 0);
    return (struct slice){first, (size_t)(room + NUMBER_SIZE - first)};
}
