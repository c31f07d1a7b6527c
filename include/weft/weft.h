/** @file
 * All of weft.
 */
#pragma once

#include <weft/address.h>
#include <weft/async.h>
#include <weft/blocking.h>
#include <weft/buffer.h>
#include <weft/cancel.h>
#include <weft/channel.h>
#include <weft/clock.h>
#include <weft/dump.h>
#include <weft/embed.h>
#include <weft/event.h>
#include <weft/file.h>
#include <weft/io.h>
#include <weft/lock.h>
#include <weft/lookup.h>
#include <weft/metrics.h>
#include <weft/passing.h>
#include <weft/pipe.h>
#include <weft/runtime.h>
#include <weft/scope.h>
#include <weft/select.h>
#include <weft/signals.h>
#include <weft/socket.h>
#include <weft/stream.h>
#include <weft/task.h>
#include <weft/task_local.h>
#include <weft/testing.h>
#include <weft/time.h>
#include <weft/trace.h>
#include <weft/udp.h>
#include <weft/version.h>
#include <weft/waker.h>
#include <weft/worker.h>
