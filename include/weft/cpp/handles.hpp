/** @file
 * Owners of weft's C handles, which close them when they are destroyed.
 *
 * Each converts to its C type, so weft's C functions take it as it is, and `out()` gives the
 * pointer that a C function fills. None can be copied. Any thread may destroy one, but a buffer or
 * a stream must go before its runtime does.
 */
#pragma once

#include <weft/cpp/result.hpp>
#include <weft/weft.h>

namespace weft
{

/** Owns an I/O handle of any type that weft_close() takes. It starts empty. */
template <typename Handle> class io_handle : public Handle
{
  public:
    /** Takes over `handle`. */
    explicit io_handle(Handle handle = {}) noexcept : Handle(handle)
    {
    }

    /** Takes over `other`'s handle. */
    io_handle(io_handle &&other) noexcept : Handle(other.release())
    {
    }

    /** Closes this handle, and takes over `other`'s. */
    io_handle &operator=(io_handle other) noexcept
    {
        std::swap<Handle>(*this, other);
        return *this;
    }

    ~io_handle()
    {
        close();
    }

    /** Says whether there is a handle. */
    explicit operator bool() const noexcept
    {
        return this->io.id != 0;
    }

    /** Closes the handle now, and returns what weft_close() does, or 0 if there is none. */
    int close() noexcept
    {
        return *this ? weft_close(release()) : 0;
    }

    /** Gives up the handle without closing it. */
    Handle release() noexcept
    {
        return std::exchange<Handle>(*this, {});
    }

    /** Closes the handle, and gives the address at which a C function can store another. */
    Handle *out() noexcept
    {
        close();
        return this;
    }
};

using socket = io_handle<weft_socket>;     /**< Owns a socket. */
using file = io_handle<weft_file>;         /**< Owns a file. */
using pipe = io_handle<weft_pipe>;         /**< Owns one end of a pipe. */
using signals = io_handle<weft_signals>;   /**< Owns a set of signals. */
using pollable = io_handle<weft_pollable>; /**< Owns a handle that is only polled. */

/** Owns a ::weft_stream, once a constructor or a C function has set it up. It cannot move. */
class stream : public weft_stream
{
  public:
    stream() noexcept : weft_stream{}
    {
    }

    /** Takes over a socket, a pipe or a file, as weft_stream_init() does. */
    template <typename Handle>
    requires std::is_aggregate_v<Handle>
    explicit stream(Handle handle, const weft_stream_options &options = {}) noexcept : weft_stream{}
    {
        weft_stream_init(this, handle, options);
    }

    /** The same, from the handle's owner. */
    template <typename Handle>
    explicit stream(io_handle<Handle> handle, const weft_stream_options &options = {}) noexcept
        : stream(handle.release(), options)
    {
    }

    stream(const stream &) = delete;
    stream &operator=(const stream &) = delete;

    ~stream()
    {
        weft_stream_close(this);
    }
};

/** Owns a pointer that `drop` releases. It starts empty. */
template <typename Object, void (*drop)(Object *)> class pointer_handle
{
  public:
    /** Takes over `object`. */
    explicit pointer_handle(Object *object = nullptr) noexcept : object_(object)
    {
    }

    /** Takes over `other`'s pointer. */
    pointer_handle(pointer_handle &&other) noexcept : object_(other.release())
    {
    }

    /** Releases this pointer, and takes over `other`'s. */
    pointer_handle &operator=(pointer_handle other) noexcept
    {
        std::swap(object_, other.object_);
        return *this;
    }

    ~pointer_handle()
    {
        out();
    }

    /** Lends the pointer. */
    operator Object *() const noexcept
    {
        return object_;
    }

    /** Lends the pointer. */
    Object *operator->() const noexcept
    {
        return object_;
    }

    /** Gives up the pointer without releasing it. */
    Object *release() noexcept
    {
        return std::exchange(object_, nullptr);
    }

    /** Releases the pointer, and gives the address at which a C function can store another. */
    Object **out() noexcept
    {
        if (object_)
            drop(release());
        return &object_;
    }

  private:
    Object *object_;
};

/** @cond */
namespace detail
{

inline void release_buffer(weft_buffer *buffer)
{
    weft_buffer_release(&buffer);
}

} // namespace detail
/** @endcond */

/** Owns a pooled buffer. */
using buffer = pointer_handle<weft_buffer, detail::release_buffer>;

/** Owns a reference to a waker. */
using waker = pointer_handle<weft_waker, weft_waker_release>;

/** Owns a reference to a TLS context. */
using tls_context = pointer_handle<weft_tls_context, weft_tls_context_release>;

/** Owns a runtime. Its destructor is weft_runtime_destroy(), so it must not run on a worker. */
class runtime : public pointer_handle<weft_runtime, weft_runtime_destroy>
{
  public:
    /** Creates a runtime. Throws as weft::check does, with weft_runtime_create_error(). */
    explicit runtime(const weft_runtime_options &options = {})
    {
        int status = weft_runtime_create(out(), &options);

        check(status, weft_runtime_create_error());
    }
};

} // namespace weft
