#!/bin/sh
# Each mistake with a channel's types must fail to compile, and say why.
# usage: types.sh INCLUDE_DIRECTORY COMPILER...
include=$1
shift
compiler=$*

# shellcheck source=/dev/null
. "$(dirname "$0")/../support/type_errors.sh"

compile() {
    $compiler -std=gnu11 -fsyntax-only -fno-diagnostics-color -I"$include" -x c - 2>&1 <<END
#include <weft/channel.h>
struct point { int x, y; };
void use(WEFT_SENDER(int) ints, WEFT_RECEIVER(int) inbox, WEFT_RECEIVER(long) longs,
         WEFT_SENDER(const char *) texts, WEFT_SENDER(struct point) points, long wide, char *text)
{
    $1;
}
END
}

accept 'weft_channel_try_send(ints, wide); weft_channel_try_send(texts, text)'
accept 'weft_channel_try_send(texts, "literal"); weft_channel_try_send(texts, NULL)'
accept 'weft_channel_try_send(points, (struct point){1, 2})'
refuse 'weft_channel_try_send(inbox, 1)' 'pass a WEFT_SENDER'
refuse 'weft_channel_try_recv(ints, NULL)' 'pass a WEFT_RECEIVER'
refuse 'weft_channel_try_recv(inbox, &wide)' 'pass a pointer to the channel'
refuse 'weft_channel_create(&ints, &longs, 1)' 'pass the address of a WEFT_RECEIVER'
refuse 'weft_channel_send(ints, text)' 'type differs from the channel'
refuse 'weft_channel_send(texts, &wide)' 'type differs from the channel'
refuse 'weft_channel_send(points, 1)' 'type differs from the channel'
finish
