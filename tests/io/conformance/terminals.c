/* Terminals' modes, sizes and ends. */
#include "io/conformance/steps.h"

#include <string.h>
#include <weft/terminal.h>

/* Writes `text` to one end, and checks what comes out of the other. */
WEFT_ASYNC(void, pass,
           ((weft_pipe, from), (const char *, text), (weft_pipe, to), (const char *, expected)),
           (char byte;))
{
    WEFT_BEGIN;
    CHECK_AWAIT(weft_pipe_write(self->from, self->text, strlen(self->text)), strlen(self->text));
    for (; *self->expected; self->expected++) {
        CHECK_AWAIT(weft_pipe_read(self->to, &self->byte, 1), 1);
        CHECK_EQ(self->byte, *self->expected);
    }
    WEFT_RETURN();
}

CASE(terminals, each_mode_passes_what_it_should_until_it_is_restored,
     (weft_pipe master, slave; weft_terminal_settings saved;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_terminal_create(&self->master, &self->slave), 0);
    CHECK_EQ(weft_terminal_set_mode(self->slave, WEFT_TERMINAL_RAW, &self->saved), 0);
    WEFT_AWAIT(pass(self->master, "a\177\3\r", self->slave, "a\177\3\r"));
    /* An echo would come first. */
    WEFT_AWAIT(pass(self->slave, "b\n", self->master, "b\r\n"));
    CHECK_EQ(weft_terminal_set_mode(self->slave, WEFT_TERMINAL_BINARY, NULL), 0);
    WEFT_AWAIT(pass(self->slave, "c\nd", self->master, "c\nd"));
    CHECK_EQ(weft_terminal_restore(self->slave, &self->saved), 0);
    WEFT_AWAIT(pass(self->master, "ef\177\r", self->slave, "e\n"));
    WEFT_AWAIT(pass(self->slave, "", self->master, "ef"));
    WEFT_RETURN();
}

CASE(terminals, both_ends_share_one_size, (weft_pipe master, slave; weft_window size;))
{
    WEFT_BEGIN;
    CHECK_EQ(weft_terminal_create(&self->master, &self->slave), 0);
    CHECK_EQ(weft_terminal_size(self->slave, &self->size), 0);
    CHECK(self->size.rows == 24 && self->size.columns == 80);
    CHECK_EQ(weft_terminal_resize(self->master, (weft_window){50, 132}), 0);
    CHECK_EQ(weft_terminal_size(self->slave, &self->size), 0);
    CHECK(self->size.rows == 50 && self->size.columns == 132);
    WEFT_RETURN();
}

CASE(terminals, each_end_reads_0_once_the_other_has_gone,
     (weft_pipe ends[2]; pending reader; int end;))
{
    WEFT_BEGIN;
    for (self->end = 0; self->end < 2; self->end++) {
        CHECK_EQ(weft_terminal_create(&self->ends[0], &self->ends[1]), 0);
        START(read_sample(self->ends[self->end], 0, 1), &self->reader);
        CHECK_EQ(weft_close(self->ends[!self->end]), 0);
        CHECK_RESULT(&self->reader, 0);
        CHECK_AWAIT(read_sample(self->ends[self->end], 0, 1), 0);
    }
    WEFT_RETURN();
}

CASE(terminals, bad_input_is_refused,
     (weft_pipe master, slave, reader, writer; weft_window size; weft_terminal_settings saved;))
{
    WEFT_BEGIN;
    self->saved = (weft_terminal_settings){{0}};
    CHECK_EQ(weft_terminal_create(&self->master, &self->slave), 0);
    CHECK_EQ(weft_pipe_create(&self->reader, &self->writer), 0);
    CHECK_EQ(weft_terminal_size(self->reader, &self->size), -ENOTTY);
    CHECK_EQ(weft_terminal_set_mode(self->reader, WEFT_TERMINAL_RAW, &self->saved), -ENOTTY);
    CHECK_EQ(weft_terminal_restore(self->slave, &self->saved), -EINVAL);
    CHECK_EQ(weft_terminal_set_mode(self->slave, 0, NULL), -EINVAL);
    CHECK_EQ(weft_close(self->slave), 0);
    CHECK_EQ(weft_terminal_resize(self->slave, (weft_window){1, 1}), -EBADF);
    WEFT_RETURN();
}
