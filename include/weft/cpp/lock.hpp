/** @file
 * Guards for the locks of `<weft/lock.h>`.
 *
 * Each awaitable here gives a weft::result with a weft::guard, or with the C call's error, and then
 * holds nothing. A guard may be held across an await, and any thread may destroy it.
 */
#pragma once

#include <weft/cpp/operation.hpp>
#include <weft/lock.h>

namespace weft
{

/** A ::weft_semaphore that starts with its permits. It cannot move. */
class semaphore : public weft_semaphore
{
  public:
    /** Starts with `permits`, of which there may be up to #WEFT_SEMAPHORE_MAX. */
    explicit semaphore(uint64_t permits) noexcept : weft_semaphore{}
    {
        weft_semaphore_release(this, permits);
    }

    semaphore(const semaphore &) = delete;
    semaphore &operator=(const semaphore &) = delete;
};

/** A hold on a lock, which ends when this is destroyed. */
class [[nodiscard]] guard
{
  public:
    /** @cond */
    using unlocker = void (*)(void *lock, uint64_t count);

    guard(unlocker unlock, void *lock, uint64_t count) noexcept
        : unlock_(unlock), lock_(lock), count_(count)
    {
    }
    /** @endcond */

    /** Takes over `other`'s hold. */
    guard(guard &&other) noexcept
        : guard(other.unlock_, std::exchange(other.lock_, nullptr), other.count_)
    {
    }

    ~guard()
    {
        unlock();
    }

    /** Ends the hold now. Doing so again is harmless. */
    void unlock() noexcept
    {
        if (lock_)
            unlock_(std::exchange(lock_, nullptr), count_);
    }

  private:
    unlocker unlock_;
    void *lock_;
    uint64_t count_;
};

/** @cond */
namespace detail
{

template <typename Call> class [[nodiscard]] locking : public operation_base
{
  public:
    using value_type = result<guard>;

    locking(Call call, void *lock, uint64_t count, guard::unlocker unlock) noexcept
        : call_(call), unlock_(unlock), lock_(lock), count_(count)
    {
    }

    Call call()
    {
        return call_;
    }

    value_type finish(const void *raw)
    {
        if (int status = read<int>(raw); status < 0)
            return value_type(status);
        return {std::in_place, guard(unlock_, lock_, count_)};
    }

  private:
    Call call_;
    guard::unlocker unlock_;
    void *lock_;
    uint64_t count_;
};

template <typename Lock, void (*unlock)(Lock *)> void unlock_as(void *lock, uint64_t)
{
    unlock(static_cast<Lock *>(lock));
}

inline void release_permits(void *semaphore, uint64_t count)
{
    weft_semaphore_release(static_cast<weft_semaphore *>(semaphore), count);
}

} // namespace detail
/** @endcond */

/** Awaitable: locks the mutex. */
inline auto lock(weft_mutex &mutex) noexcept
{
    return detail::locking(weft_mutex_lock(&mutex), &mutex, 1,
                           detail::unlock_as<weft_mutex, weft_mutex_unlock>);
}

/** Awaitable: locks for writing. */
inline auto lock(weft_rwlock &rwlock) noexcept
{
    return detail::locking(weft_rwlock_write(&rwlock), &rwlock, 1,
                           detail::unlock_as<weft_rwlock, weft_rwlock_write_unlock>);
}

/** Awaitable: locks for reading. */
inline auto lock_shared(weft_rwlock &rwlock) noexcept
{
    return detail::locking(weft_rwlock_read(&rwlock), &rwlock, 1,
                           detail::unlock_as<weft_rwlock, weft_rwlock_read_unlock>);
}

/** Awaitable: takes `count` permits, which the guard gives back. */
inline auto acquire(weft_semaphore &semaphore, uint64_t count = 1) noexcept
{
    return detail::locking(weft_semaphore_acquire(&semaphore, count), &semaphore, count,
                           detail::release_permits);
}

} // namespace weft
