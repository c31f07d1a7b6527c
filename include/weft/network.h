/** @file
 * What the system knows of the network: its interfaces, and the names of addresses.
 */
#pragma once

#include <sys/types.h>
#include <weft/address.h>
#include <weft/async.h>

WEFT__BEGIN_DECLS

/** One address of a network interface. */
typedef struct weft_interface {
    char name[32];             /**< Such as `eth0`. */
    unsigned index;            /**< For multicast, packets and IPv6 zones. */
    unsigned flags;            /**< `IFF_UP`, `IFF_LOOPBACK` and the like, from `<net/if.h>`. */
    weft_address address;      /**< With port 0. It is empty if the interface has none. */
    uint8_t prefix_length;     /**< How many of its bits name the network. */
    uint8_t hardware_length;   /**< How many bytes of `hardware` are in use. */
    unsigned char hardware[8]; /**< Its link-layer address, unless that is longer. */
} weft_interface;

/** Awaitable: lists each IP address of each interface, and once each interface that has none. It
 * stores up to `capacity`, and gives how many there are, which may be more; or the system's error.
 * A cancellation waits for a call that has begun. */
WEFT__AWAITABLE(int, weft_interfaces, ((weft_interface *, interfaces), (size_t, capacity)));

/** Room for any host name, with its terminator. */
#define WEFT_HOST_NAME_SIZE 256

/** Awaitable: asks the system's resolver for the name of the IP address `*address`, stores it with
 * a terminator, and gives its length. Whoever owns an address chooses its name, so trust one only
 * if weft_lookup() leads back to the address.
 *
 * Gives `-ENOENT` if it has no name, `-ERANGE` if that does not fit, `-EAFNOSUPPORT`, or an error
 * of weft_lookup(). As there, cancelling returns at once. */
#define weft_reverse_lookup(address, name, size) weft__reverse_lookup(*(address), name, size)

/** @cond */
WEFT__AWAITABLE(int, weft__reverse_lookup,
                ((weft_address, address), (char *, name), (size_t, size)));
/** @endcond */

WEFT__END_DECLS
