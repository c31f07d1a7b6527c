/* Passing openings and controls to the right driver. */
#include "io/core/control.h"

#include "io/core/driver.h"

const struct weft__io_methods *weft__current_io(void)
{
    const struct weft__backend *backend = weft__current_backend();

    return backend ? backend->methods : &weft__native_io;
}

int weft__open(weft_io *io, const struct weft__opening *opening)
{
    *io = (weft_io){0};
    if (opening->second)
        *opening->second = (weft_io){0};
    return weft__current_io()->open(io, opening);
}

int weft__control(weft_io io, const struct weft__control *control)
{
    struct weft__handle *handle = weft__handle_retain(io);

    if (!handle)
        return -EBADF;

    int result = handle->methods->control(handle, control);
    weft__handle_release(handle);
    return result;
}

int weft__control_system(const struct weft__io_methods *driver, const struct weft__control *control)
{
    return driver->control(NULL, control);
}

int weft_io_descriptor(weft_io io)
{
    return weft__control(io, &(struct weft__control){.kind = WEFT__GET_DESCRIPTOR});
}
