/** @file
 * Channels of any movable type, with ends that release themselves.
 *
 * They are the queues of `<weft/channel.h>`, and give its errors. A channel copies bytes, so a
 * trivial type travels as itself, and C may hold either end. Any other type travels as a pointer to
 * a heap object, which the channel deletes if nobody receives it. Any thread may use an end, and an
 * operation borrows the end that it came from.
 */
#pragma once

#include <memory>

#include <weft/channel.h>
#include <weft/cpp/duration.hpp>
#include <weft/cpp/operation.hpp>

namespace weft
{

/** @cond */
namespace detail
{

/* Holds one value in the form in which the channel carries it. */
template <typename Type, bool = std::is_trivial_v<Type>> struct parcel {
    using element = Type;

    static constexpr void (*drop)(void *) = nullptr;

    void pack(Type &value)
    {
        contents = value;
    }
    Type unpack()
    {
        return contents;
    }
    void forget()
    {
    }

    element contents{};
};

template <typename Type> struct parcel<Type, false> {
    using element = Type *;

    static void drop(void *value) noexcept
    {
        delete *static_cast<Type **>(value);
    }

    parcel() = default;
    parcel(parcel &&other) noexcept : contents(std::exchange(other.contents, nullptr))
    {
    }
    ~parcel()
    {
        delete contents;
    }

    void pack(Type &value)
    {
        contents = new Type(std::move(value));
    }
    Type unpack()
    {
        return std::move(*std::unique_ptr<Type>(std::exchange(contents, nullptr)));
    }
    void forget()
    {
        contents = nullptr;
    }

    element contents = nullptr;
};

template <typename Type> struct channel_types {
    using element = typename parcel<Type>::element;
    using sender = WEFT_SENDER(element);
    using receiver = WEFT_RECEIVER(element);
};

template <typename Type, bool gives_back> class [[nodiscard]] sending : public operation_base
{
    using end = typename channel_types<Type>::sender;

  public:
    using value_type = int;

    sending(end to, Type &value) : to_(to), source_(&value)
    {
        parcel_.pack(value);
    }

    sending(sending &&other) noexcept
        : to_(other.to_), source_(std::exchange(other.source_, nullptr)),
          parcel_(std::move(other.parcel_))
    {
    }

    ~sending()
    {
        give_back();
    }

    auto call()
    {
        return weft_channel_send(to_, parcel_.contents);
    }
    int try_now()
    {
        return settle(weft_channel_try_send(to_, parcel_.contents));
    }
    int wait(weft_time timeout)
    {
        return settle(weft_channel_send_wait(to_, parcel_.contents, timeout));
    }
    int finish(const void *raw)
    {
        return settle(read<int>(raw));
    }

  private:
    int settle(int status)
    {
        if (status < 0) {
            give_back();
        } else {
            parcel_.forget();
            source_ = nullptr;
        }
        return status;
    }

    void give_back()
    {
        if constexpr (gives_back && !std::is_trivial_v<Type>) {
            if (source_)
                *std::exchange(source_, nullptr) = parcel_.unpack();
        }
    }

    end to_;
    Type *source_; /* null once the value has been sent or given back */
    parcel<Type> parcel_;
};

template <typename Type> class [[nodiscard]] receiving : public operation_base
{
    using end = typename channel_types<Type>::receiver;

  public:
    using value_type = result<Type>;

    explicit receiving(end from) noexcept : from_(from)
    {
    }

    auto call()
    {
        return weft_channel_recv(from_, &parcel_.contents);
    }
    value_type try_now()
    {
        return settle(weft_channel_try_recv(from_, &parcel_.contents));
    }
    value_type wait(weft_time timeout)
    {
        return settle(weft_channel_recv_wait(from_, &parcel_.contents, timeout));
    }
    value_type finish(const void *raw)
    {
        return settle(read<int>(raw));
    }

  private:
    value_type settle(int status)
    {
        return status < 0 ? value_type(status) : value_type(std::in_place, parcel_.unpack());
    }

    end from_;
    parcel<Type> parcel_;
};

} // namespace detail
/** @endcond */

/** What a weft::sender and a weft::receiver share: one counted reference to the C end `End`. */
template <typename End> class channel_end
{
  public:
    /** Takes over a reference, or makes an empty end. */
    explicit channel_end(End end = nullptr) noexcept : end_(end)
    {
    }

    /** Takes another reference. */
    channel_end(const channel_end &other) noexcept : end_(weft_channel_retain(other.end_))
    {
    }

    /** Takes over `other`'s reference. */
    channel_end(channel_end &&other) noexcept : end_(other.release())
    {
    }

    /** Drops this reference for `other`'s. */
    channel_end &operator=(channel_end other) noexcept
    {
        std::swap(end_, other.end_);
        return *this;
    }

    ~channel_end()
    {
        reset();
    }

    /** Drops the reference now. The channel closes when an end's last is dropped. */
    void reset() noexcept
    {
        weft_channel_release(&end_);
    }

    /** Closes the channel, as weft_channel_close() does. */
    void close() const noexcept
    {
        weft_channel_close(end_);
    }

    /** Lends the end to a C function. */
    End get() const noexcept
    {
        return end_;
    }

    /** Gives up the reference without dropping it. */
    End release() noexcept
    {
        return std::exchange(end_, nullptr);
    }

  private:
    End end_;
};

/** The sending end of a channel. Packing a value that is not trivial may throw `std::bad_alloc`. */
template <typename Type>
class sender : public channel_end<typename detail::channel_types<Type>::sender>
{
  public:
    using channel_end<typename detail::channel_types<Type>::sender>::channel_end;

    /** Awaitable: waits for room, and sends. Gives 0 or an error, and then destroys the value. */
    auto send(Type value) const
    {
        return detail::sending<Type, false>(this->get(), value);
    }

    /** Like send(), but moves the value back into `value` unless it was sent. Use it in a select or
     * under a time-out. */
    auto send_from(Type &value) const
    {
        return detail::sending<Type, true>(this->get(), value);
    }

    /** Like send_from(), but gives `-EAGAIN` instead of waiting. */
    int try_send(Type &value) const
    {
        return send_from(value).try_now();
    }

    /** The same, for a temporary. */
    int try_send(Type &&value) const
    {
        return try_send(value);
    }

    /** Like send_from(), but blocks a plain thread, as weft_channel_send_wait() does. */
    int send_wait(Type &value, duration timeout = WEFT_FOREVER) const
    {
        return send_from(value).wait(timeout);
    }

    /** The same, for a temporary. */
    int send_wait(Type &&value, duration timeout = WEFT_FOREVER) const
    {
        return send_wait(value, timeout);
    }
};

/** The receiving end of a channel. */
template <typename Type>
class receiver : public channel_end<typename detail::channel_types<Type>::receiver>
{
  public:
    using channel_end<typename detail::channel_types<Type>::receiver>::channel_end;

    /** Awaitable: gives a weft::result with the next value, or with `-EPIPE` once the channel is
     * closed and drained, or with the cancellation error. One that fails has taken nothing. */
    auto recv() const noexcept
    {
        return detail::receiving<Type>(this->get());
    }

    /** Like recv(), but gives `-EAGAIN` instead of waiting. */
    result<Type> try_recv() const
    {
        return recv().try_now();
    }

    /** Like recv(), but blocks a plain thread, as weft_channel_recv_wait() does. */
    result<Type> recv_wait(duration timeout = WEFT_FOREVER) const
    {
        return recv().wait(timeout);
    }
};

/** Creates a queue as weft_channel_create() does, and gives both ends. Throws as weft::check does.
 */
template <typename Type> std::pair<sender<Type>, receiver<Type>> channel(size_t capacity)
{
    typename detail::channel_types<Type>::sender to;
    typename detail::channel_types<Type>::receiver from;

    check(weft_channel_create(&to, &from, capacity, .drop = detail::parcel<Type>::drop),
          "weft::channel");
    return {sender<Type>(to), receiver<Type>(from)};
}

} // namespace weft
