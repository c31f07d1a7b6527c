/* The POSIX drivers' `weft__io_methods`. Each opening and control goes to the file for its kind. */
#include "io/core/control.h"
#include "io/drivers/posix/activation.h"
#include "io/drivers/posix/cancel.h"
#include "io/drivers/posix/delivery.h"
#include "io/drivers/posix/descriptor.h"
#include "io/drivers/posix/files.h"
#include "io/drivers/posix/names.h"
#include "io/drivers/posix/packets.h"
#include "io/drivers/posix/pipes.h"
#include "io/drivers/posix/process.h"
#include "io/drivers/posix/signals.h"
#include "io/drivers/posix/sockets.h"
#include "io/drivers/posix/splice.h"
#include "io/drivers/posix/submit.h"
#include "io/drivers/posix/terminals.h"
#include "io/drivers/posix/watcher.h"

static int open_handle(weft_io *io, const struct weft__opening *opening)
{
    switch (opening->kind) {
    case WEFT__OPEN_LISTENER:
    case WEFT__OPEN_CLIENT:
    case WEFT__OPEN_DATAGRAMS:
        return weft__open_socket(io, opening);
    case WEFT__OPEN_SOCKET_PAIR:
        return weft__open_socket_pair(io, opening->second);
    case WEFT__OPEN_PIPE:
        return weft__open_pipe(io, opening->second);
    case WEFT__OPEN_TERMINAL:
        return weft__open_terminal(io, opening->second);
    case WEFT__OPEN_SIGNALS:
    case WEFT__OPEN_SUBSCRIPTION:
        return weft__open_signals(io, opening);
    case WEFT__OPEN_WATCHER:
        return weft__open_watcher(io);
    case WEFT__ADOPT_SOCKET:
        return weft__adopt_socket(io, opening->descriptor);
    case WEFT__ADOPT_FILE:
        return weft__adopt_file(io, opening->descriptor);
    case WEFT__SHARE_AS_PIPE:
        return weft__share_as_pipe(io, opening->descriptor);
    case WEFT__SHARE_AS_POLLABLE:
        return weft__share_descriptor(io, opening->descriptor, WEFT__POLLABLE);
    }
    return -ENOTSUP;
}

static int control_handle(struct weft__handle *handle, const struct weft__control *control)
{
    switch (control->kind) {
    case WEFT__GET_DESCRIPTOR:
        weft__add_trait(handle, WEFT__EXPOSED);
        return weft__descriptor_in(handle);
    case WEFT__MEASURE_DELIVERY:
        return weft__measure_delivery(weft__descriptor_in(handle), control->acknowledged);
    case WEFT__MEASURE_PIPE:
        return weft__measure_pipe(handle, control->writer);
    case WEFT__ENABLE_DETAILS:
        return weft__enable_details(weft__descriptor_in(handle), control->features);
    case WEFT__END_WATCH:
        return weft__end_watch(weft__descriptor_in(handle), control->watch);
    case WEFT__GET_WINDOW:
    case WEFT__SET_WINDOW:
    case WEFT__SET_TERMINAL_MODE:
    case WEFT__RESTORE_TERMINAL:
        return weft__control_terminal(weft__descriptor_in(handle), control);
    case WEFT__READ_ACTIVATION:
        return weft__read_activation(control->activation);
    case WEFT__CONSUME_ACTIVATION:
        return weft__consume_activation(control->activated);
    case WEFT__FIND_INTERFACE:
        return weft__find_interface(control->name);
    case WEFT__RESOLVE:
        return weft__resolve(control->lookup.host, control->lookup.addresses);
    case WEFT__FIND_NAME:
        return weft__find_name(control->naming.address, control->naming.name);
    case WEFT__SIGNAL_CHILD:
        return weft__signal_child(control->child.id, control->child.leads_group,
                                  control->child.signal);
    case WEFT__CHECK_CHILD:
        return weft__check_child(control->child.id);
    case WEFT__DETACH_CHILD:
        return weft__detach_child(control->child.id);
    case WEFT__REAP_CHILD:
        return weft__reap_child(control->child.id, control->child.may_block);
    default:
        return weft__control_socket(handle, control);
    }
}

const struct weft__io_methods weft__native_io = {
    .open = open_handle,
    .control = control_handle,
    .close = weft__posix_close,
    .destroy = weft__posix_destroy,
    .submit = weft__posix_submit,
    .cancel = weft__posix_cancel,
};
