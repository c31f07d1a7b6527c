/* The checker's version of the macros in base/atomics.h. WEFT_ATOMICS_HEADER names this file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum model_operation {
    MODEL_LOAD,
    MODEL_STORE,
    MODEL_EXCHANGE,
    MODEL_FETCH_ADD,
    MODEL_FETCH_SUB,
    MODEL_FETCH_OR,
    MODEL_FETCH_AND,
    MODEL_CAS,
    MODEL_FENCE,
    MODEL_NOTE_READ,
    MODEL_NOTE_WRITE,
};

/* One use of a macro. A header's sites have a copy in each file that includes it. */
struct model_call {
    const char *file, *function, *field;
    int line;
    enum model_operation operation;
    int order, failure_order;
    struct model_site *site; /* What all the copies share; found on first use. */
};

uint64_t model_access(struct model_call *call, void *field, size_t size, uint64_t operand);
bool model_cas(struct model_call *call, void *field, size_t size, void *expected, uint64_t value);
void model_fence(struct model_call *call);
void model_note(struct model_call *call, void *address);
void weft__spin_hint(void);

#define MODEL_CALL(operation, text, order, failure)                                             \
    ({                                                                                          \
        static struct model_call model_call_ = {__FILE__,          __func__, text,    __LINE__, \
                                                MODEL_##operation, order,    failure, NULL};    \
        &model_call_;                                                                           \
    })

/* The comma drops qualifiers. The compound literal keeps the compiler's type check. */
#define MODEL_TYPE(field) __typeof__((void)0, *(field))
#define MODEL_BITS(field, value) ((uint64_t)(MODEL_TYPE(field)){value})

/* The result goes through a variable so that it may be ignored, and the variable is numbered so
 * that nested calls do not shadow it. */
#define MODEL_RESULT_IN(number, field, bits)                                 \
    ({                                                                       \
        MODEL_TYPE(field) model_result_##number = (MODEL_TYPE(field))(bits); \
        model_result_##number;                                               \
    })
#define MODEL_RESULT(number, field, bits) MODEL_RESULT_IN(number, field, bits)
#define MODEL_ACCESS(operation, field, operand, order)                             \
    MODEL_RESULT(__COUNTER__, field,                                               \
                 model_access(MODEL_CALL(operation, #field, order, WEFT__RELAXED), \
                              (void *)(field), sizeof *(field), operand))

#define weft__load(field, order) MODEL_ACCESS(LOAD, field, 0, WEFT__##order)
#define weft__store(field, value, order) \
    ((void)MODEL_ACCESS(STORE, field, MODEL_BITS(field, value), WEFT__##order))
#define weft__exchange(field, value, order) \
    MODEL_ACCESS(EXCHANGE, field, MODEL_BITS(field, value), WEFT__##order)
#define weft__fetch_add(field, value, order) \
    MODEL_ACCESS(FETCH_ADD, field, (uint64_t)(value), WEFT__##order)
#define weft__fetch_sub(field, value, order) \
    MODEL_ACCESS(FETCH_SUB, field, (uint64_t)(value), WEFT__##order)
#define weft__fetch_or(field, value, order) \
    MODEL_ACCESS(FETCH_OR, field, (uint64_t)(value), WEFT__##order)
#define weft__fetch_and(field, value, order) \
    MODEL_ACCESS(FETCH_AND, field, (uint64_t)(value), WEFT__##order)
#define weft__cas(field, expected, value, success, failure)                                      \
    model_cas(MODEL_CALL(CAS, #field, WEFT__##success, WEFT__##failure), field, sizeof *(field), \
              expected, MODEL_BITS(field, value))
#define weft__fence(order) model_fence(MODEL_CALL(FENCE, "", WEFT__##order, WEFT__RELAXED))

#define weft__note_read(address) \
    model_note(MODEL_CALL(NOTE_READ, #address, WEFT__RELAXED, WEFT__RELAXED), (void *)(address))
#define weft__note_write(address) \
    model_note(MODEL_CALL(NOTE_WRITE, #address, WEFT__RELAXED, WEFT__RELAXED), (void *)(address))
