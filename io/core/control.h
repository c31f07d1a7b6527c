/* The calls to a driver that need no task: opening handles, and controls, which work as ioctl does.
 * Their arguments are plain data, as operations are. Any thread may make them, and none blocks
 * unless its entry says so. */
#pragma once

#include "io/core/handle.h"

#include <weft/socket.h>
#include <weft/terminal.h>

/* Each kind is listed with its arguments. */
struct weft__opening {
    enum weft__opening_kind {
        WEFT__OPEN_LISTENER,     /* address, options */
        WEFT__OPEN_CLIENT,       /* address, options: bound to their `source`, and not connected */
        WEFT__OPEN_DATAGRAMS,    /* address, options */
        WEFT__OPEN_SOCKET_PAIR,  /* second */
        WEFT__OPEN_PIPE,         /* second, which is the end that writes */
        WEFT__OPEN_TERMINAL,     /* second, which is the slave */
        WEFT__OPEN_SIGNALS,      /* signals, count */
        WEFT__OPEN_SUBSCRIPTION, /* the same */
        WEFT__OPEN_WATCHER,      /* none */
        WEFT__ADOPT_SOCKET,      /* descriptor, which is the handle's after a success */
        WEFT__ADOPT_FILE,        /* the same */
        WEFT__SHARE_AS_PIPE,     /* descriptor, which stays the caller's */
        WEFT__SHARE_AS_POLLABLE  /* the same */
    } kind;
    const weft_address *address;
    const weft_socket_options *options;
    weft_io *second;
    const int *signals;
    size_t count;
    int descriptor;
};

#define WEFT__FIRST_ACTIVATED 3

/* The environment variables of socket activation, each NULL if it is not set. The pointers are
 * valid until the environment changes. */
struct weft__activation {
    const char *process, *count, *names, *predecessor;
};

struct weft__control {
    enum {
        WEFT__GET_DESCRIPTOR,   /* none */
        WEFT__SHUT_DOWN,        /* how */
        WEFT__GET_OWN_ADDRESS,  /* address */
        WEFT__GET_PEER_ADDRESS, /* address */
        WEFT__SET_PEER,         /* peer */
        WEFT__CLEAR_PEER,       /* none: the socket keeps its port */
        WEFT__ENABLE_DETAILS,   /* features */
        WEFT__SET_OPTION,       /* option */
        WEFT__GET_OPTION,       /* option: gives the value's size */
        WEFT__MEASURE_DELIVERY, /* acknowledged: gives 1 once the peer has our half-close */
        WEFT__MEASURE_PIPE,     /* writer: gives the bytes that wait, or -EINVAL for another pipe */
        WEFT__END_WATCH,        /* watch */
        WEFT__GET_WINDOW,       /* window */
        WEFT__SET_WINDOW,       /* window */
        WEFT__SET_TERMINAL_MODE, /* terminal */
        WEFT__RESTORE_TERMINAL,  /* saved */

        /* The rest have no handle. */
        WEFT__READ_ACTIVATION,    /* activation: gives this process's id */
        WEFT__CONSUME_ACTIVATION, /* activated: makes them close-on-exec, and unsets it all */
        WEFT__FIND_INTERFACE,     /* name: gives its index */
        WEFT__RESOLVE,            /* lookup: gives a count. It blocks, so only a job may ask */
        WEFT__FIND_NAME,          /* naming. It blocks too */
        WEFT__SIGNAL_CHILD,       /* child.id, child.leads_group, child.signal */
        WEFT__CHECK_CHILD,  /* child.id: gives its status or -EAGAIN, and keeps its id in use */
        WEFT__REAP_CHILD,   /* child.id, child.may_block: the same, but frees the id */
        WEFT__DETACH_CHILD, /* child.id: sees to it that the id is freed once the child ends */
    } kind;
    union {
        int how, watch;
        unsigned features;
        struct weft__activation *activation;
        int activated; /* how many descriptors, from WEFT__FIRST_ACTIVATED */
        weft_address *address;
        const weft_address *peer;
        struct {
            int level, name;
            void *value;
            size_t size;
        } option;
        uint64_t *acknowledged; /* receives the bytes that a TCP peer has acknowledged */
        struct weft__handle *writer;
        weft_window *window;
        struct {
            enum weft_terminal_mode mode;
            weft_terminal_settings *saved;
        } terminal;
        const weft_terminal_settings *saved;
        const char *name;
        struct {
            const char *host;
            weft_address **addresses; /* from malloc, and without a port */
        } lookup;
        struct {
            const weft_address *address;
            char *name; /* with room for WEFT_HOST_NAME_SIZE bytes */
        } naming;
        struct {
            pid_t id;
            int signal;
            bool leads_group, may_block;
        } child;
    };
};

/* The driver that serves the calling thread: its runtime's, or else the system's own. */
const struct weft__io_methods *weft__current_io(void);

/* Makes a handle with that driver. Returns 0, or a negative errno with the handles empty. */
int weft__open(weft_io *io, const struct weft__opening *opening);

/* Retains the handle, and passes the control to its driver. Gives the control's result, or
 * -EBADF. */
int weft__control(weft_io io, const struct weft__control *control);

/* The same, for a kind of control that takes no handle. */
int weft__control_system(const struct weft__io_methods *driver,
                         const struct weft__control *control);
