/* Copies a file in parallel pieces, and shows its progress. The copy is made under a temporary
 * name, so a failure or a signal leaves the target as it was. */
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <weft/weft.h>

enum {
    COPIERS = 8,
    PIECE = WEFT_BUFFER_MAX
};

struct copy {
    const char *source_path, *target_path;
    const char *culprit; /* what an error is about */
    char temporary_path[PATH_MAX];
    weft_file source, target;
    uint64_t size;
    _Atomic uint64_t claimed, done;
};

WEFT_ASYNC(ssize_t, copy_pieces, ((struct copy *, copy)),
           (weft_buffer * buffer; uint64_t offset; size_t size; ssize_t got;))
{
    struct copy *copy = self->copy;

    WEFT_BEGIN;
    WEFT_RETURN_IF_ERROR(weft_buffer_acquire(&self->buffer, PIECE));
    WEFT_DEFER {
        weft_buffer_release(&self->buffer);
    }
    while ((self->offset = atomic_fetch_add(&copy->claimed, PIECE)) < copy->size) {
        self->size = copy->size - self->offset < PIECE ? copy->size - self->offset : PIECE;
        WEFT_TRY(self->got,
                 weft_file_read(copy->source, self->buffer->data, self->size, self->offset));
        if ((size_t)self->got < self->size)
            WEFT_RETURN(-ENODATA); /* it has shrunk */
        WEFT_TRY(weft_file_write(copy->target, self->buffer->data, self->size, self->offset));
        copy->done += self->size;
    }
    WEFT_RETURN(0);
}

static void show_progress(struct copy *copy, bool is_last)
{
    (void)fprintf(stderr, "%" PRIu64 " of %" PRIu64 " bytes%c", atomic_load(&copy->done),
                  copy->size, is_last || !isatty(STDERR_FILENO) ? '\n' : '\r');
}

WEFT_ASYNC(int, copy_contents, ((struct copy *, copy)), (WEFT_SCOPE(void) copiers; int status;))
{
    WEFT_BEGIN;
    WEFT_SCOPE_OPEN(self->copiers, .cancel_on_error = true, .cancel_on_exit = true);
    for (int i = 0; i < COPIERS; i++)
        WEFT_RETURN_IF_ERROR(weft_scope_place(self->copiers, copy_pieces(self->copy)));
    do {
        WEFT_AWAIT(self->status, weft_timeout(WEFT_MS(250), weft_scope_join(self->copiers)));
        show_progress(self->copy, self->status != -ETIMEDOUT);
    } while (self->status == -ETIMEDOUT);
    WEFT_RETURN(self->status);
}

WEFT_ASYNC(int, copy_file, ((struct copy *, copy)), (struct stat status; bool is_in_place;))
{
    struct copy *copy = self->copy;

    WEFT_BEGIN;
    WEFT_DEFER {
        weft_close(copy->source);
        weft_close(copy->target);
    }
    copy->culprit = copy->source_path;
    WEFT_TRY(weft_file_open(&copy->source, copy->source_path, O_RDONLY));
    WEFT_TRY(weft_file_stat(copy->source, &self->status));
    if (!S_ISREG(self->status.st_mode))
        WEFT_RETURN(S_ISDIR(self->status.st_mode) ? -EISDIR : -EINVAL);
    copy->size = (uint64_t)self->status.st_size;

    copy->culprit = copy->target_path;
    if (snprintf(copy->temporary_path, PATH_MAX, "%s.%d.part", copy->target_path, getpid()) >=
        PATH_MAX)
        WEFT_RETURN(-ENAMETOOLONG);
    WEFT_TRY(weft_file_open(&copy->target, copy->temporary_path, O_WRONLY | O_CREAT | O_EXCL,
                            self->status.st_mode & 0777));
    self->is_in_place = false;
    WEFT_DEFER {
        if (!self->is_in_place)
            WEFT_AWAIT(weft_path_unlink(copy->temporary_path));
    }
    WEFT_TRY(copy_contents(copy));
    WEFT_TRY(weft_file_sync(copy->target));
    WEFT_TRY(weft_path_rename(copy->temporary_path, copy->target_path, 0));
    self->is_in_place = true;
    WEFT_RETURN(0);
}

WEFT_ASYNC(int, copy_until_signal, ((struct copy *, copy), (weft_signals, signals)), (int result;))
{
    WEFT_BEGIN;
    WEFT_TRY(weft_select(WEFT_BRANCH(&self->result, copy_file(self->copy)),
                         WEFT_BRANCH(NULL, weft_signals_next(self->signals))));
    WEFT_RETURN(self->result);
}

/* Renaming over a device or a FIFO would replace it, not write to it. */
static void check_target(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        errx(1, "%s: not a regular file", path);
}

int main(int argc, char **argv)
{
    static struct copy copy = {.culprit = "cannot start"};
    weft_signals signals;
    int result = 0;

    if (argc != 3)
        errx(2, "usage: file_copy SOURCE TARGET");
    copy.source_path = argv[1];
    copy.target_path = argv[2];
    check_target(copy.target_path);

    int status = weft_signals_open(&signals, SIGINT, SIGTERM);
    if (status == 0)
        status = weft_block_on(NULL, copy_until_signal(&copy, signals), &result);
    if (status < 0 || result < 0)
        errx(1, "%s: %s", copy.culprit, strerror(status < 0 ? -status : -result));
    return 0;
}
