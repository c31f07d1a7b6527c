/* Making the epoll driver. */
#include "io/drivers/epoll/driver.h"

#include "io/drivers/posix/loop.h"

static int create(struct weft__driver_factory *factory, struct weft__driver **driver)
{
    struct weft__reactor *reactor;
    int status = weft__reactor_create(weft__backend_of(factory), sizeof *reactor, &reactor);

    if (status == 0)
        *driver = &reactor->base.driver;
    return status;
}

void weft__epoll_choose(struct weft__backend *backend)
{
    backend->name = "epoll";
    backend->methods = &weft__native_io;
    backend->factory.create = create;
}
