/* The C half of the tests in which C and C++ await each other. */
#include "c_side.h"

#include "support/harness.h"

WEFT_ASYNC_DEFINE(struct point, mirror, ((struct point, point)), ())
{
    WEFT_BEGIN;
    WEFT_AWAIT(weft_yield());
    WEFT_RETURN((struct point){self->point.y, self->point.x});
}

WEFT_ASYNC_DEFINE(int, descend_in_c, ((int, depth)), (int below;))
{
    static const descent next = WEFT_ASYNC_ADDRESS(descent, descend_in_cpp);

    WEFT_BEGIN;
    WEFT_TRY(self->below, weft_invoke(next, self->depth - 1));
    WEFT_RETURN(self->below + 1);
}

WEFT_ASYNC_DEFINE(int, need_much_memory, (), (char scratch[1 << 20];))
{
    WEFT_BEGIN;
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, clean_up_after_cpp, ((bool, after_waiting), (int *, cleanups)), ())
{
    WEFT_BEGIN;
    WEFT_DEFER {
        ++*self->cleanups;
    }
    WEFT_AWAIT(throw_bad_alloc(self->after_waiting));
    CHECK(!"an abandoned function went on");
    WEFT_RETURN(0);
}

WEFT_ASYNC_DEFINE(int, drain, ((WEFT_RECEIVER(int), numbers)), (int value, status, sum;))
{
    WEFT_BEGIN;
    for (self->sum = 0;; self->sum += self->value) {
        WEFT_AWAIT(self->status, weft_channel_recv(self->numbers, &self->value));
        if (self->status < 0)
            WEFT_RETURN(self->sum);
    }
}

WEFT_ASYNC_DEFINE(int, sum_of_cpp_generator, (), (WEFT_GENERATOR(int) numbers; int i, value, sum;))
{
    WEFT_BEGIN;
    WEFT_GENERATOR_OPEN(self->numbers, count_in_cpp(self->numbers));
    for (self->i = self->sum = 0; self->i < 5; self->i++) {
        CHECK_AWAIT(weft_generator_next(self->numbers, &self->value), 1);
        self->sum += self->value;
    }
    WEFT_RETURN(self->sum);
}

void refuse_memory(bool refuse)
{
    test_memory.refuse = refuse;
}
