/** @file
 * Spawning and joining tasks, and running one from plain code.
 *
 * Each spawn does what its C namesake in `<weft/task.h>` does. It takes whatever weft::as_task
 * does, and optional weft::spawn_options. On failure it destroys the work, and throws as
 * weft::check does. A spawned task may outlive its spawner, so it must own what it uses; a scope
 * lets it borrow.
 */
#pragma once

#include <memory>

#include <weft/cpp/duration.hpp>
#include <weft/cpp/task.hpp>
#include <weft/runtime.h>

namespace weft
{

/** The settings of a spawn, as in ::weft_spawn_options. A result's destructor does the rest. */
struct spawn_options {
    const char *name = nullptr;  /**< A name for dumps, which is copied. */
    weft_group *group = nullptr; /**< The task's scheduling group. */
};

/** @cond */
namespace detail
{

/* A spawned task's C result points to this. Whoever gets that result, by a join or in drop(),
 * deletes it. */
template <typename Type> struct spawned {
    using arguments = spawned *;
    using result = spawned *;

    task<Type> work;
    bool is_detached = false; /* the handle writes it before it lets go, and then drop() reads it */

    template <typename Frame> static weft_frame *step(Frame &frame, void *awaited_result) noexcept
    {
        frame.result = frame.arguments;
        return task_access::state(frame.arguments->work).step(&frame.header, awaited_result);
    }

    static void drop(void *result) noexcept
    {
        std::unique_ptr<spawned> self(*static_cast<spawned **>(result));

        if (self->is_detached && task_access::state(self->work).error)
            activation::stop(task_access::state(self->work).error);
    }
};

} // namespace detail
/** @endcond */

/** The owner of a spawned task. Destroying it cancels the task without waiting, and discards the
 * result or exception. It may outlive the runtime. Any thread may use it, but only one at a time.
 */
template <typename Type = void> class [[nodiscard]] join_handle
{
    using spawned = detail::spawned<Type>;
    using c_handle = WEFT_HANDLE(spawned *);

    class [[nodiscard]] joining : public detail::operation_base
    {
      public:
        using value_type = result<Type>;

        explicit joining(join_handle &handle) noexcept : handle_(&handle)
        {
        }

        auto call()
        {
            c_handle *handle = &handle_->handle_;
            return weft_join(handle, &handle_->spawned_);
        }

        value_type finish(const void *raw)
        {
            return handle_->collect(detail::read<int>(raw));
        }

      private:
        join_handle *handle_;
    };

  public:
    /** Makes an empty handle. */
    join_handle() noexcept = default;

    /** @cond */
    template <typename Spawn> join_handle(task<Type> work, Spawn spawn)
    {
        std::unique_ptr<spawned> owned(new spawned{std::move(work)});

        detail::task_access::start(owned->work);
        check(spawn(detail::c_function<spawned>::call(owned.get()), &handle_, &spawned::drop),
              "weft::spawn");
        spawned_ = owned.release();
    }
    /** @endcond */

    /** Takes over `other`'s task. */
    join_handle(join_handle &&other) noexcept
        : handle_(std::exchange(other.handle_, nullptr)), spawned_(other.spawned_)
    {
    }

    /** Gives up this handle's task as the destructor does, and takes over `other`'s. */
    join_handle &operator=(join_handle other) noexcept
    {
        std::swap(handle_, other.handle_);
        std::swap(spawned_, other.spawned_);
        return *this;
    }

    ~join_handle()
    {
        cancel();
        weft_detach(&handle_);
    }

    /** Awaitable: waits until the task has ended, and empties the handle. Gives a weft::result with
     * the task's value, or throws its exception. If the waiter is cancelled first, the result holds
     * that error and the handle stays as it was. Joining an empty handle aborts with a message. */
    joining join() &noexcept
    {
        return joining(*this);
    }

    /** Like join(), but blocks a plain thread, as weft_join_wait() does. */
    result<Type> join_wait(duration timeout = WEFT_FOREVER)
    {
        return collect(weft_join_wait(&handle_, &spawned_, weft_time(timeout)));
    }

    /** Asks the task to stop, as weft_cancel() does. */
    void cancel() const noexcept
    {
        weft_cancel(handle_);
    }

    /** Lets the task run on, and empties the handle. Nobody can then catch an exception that leaves
     * the task, so that calls `std::terminate`, as in a `std::thread`. */
    void detach() noexcept
    {
        if (handle_)
            spawned_->is_detached = true;
        weft_detach(&handle_);
    }

    /** Says whether the task has ended, or the handle is empty. */
    bool is_finished() const noexcept
    {
        return weft_is_finished(handle_);
    }

  private:
    result<Type> collect(int status)
    {
        if (status < 0)
            return result<Type>(status);

        std::unique_ptr<spawned> ended(spawned_);
        return {std::in_place, detail::value_of([&] { return ended->work.get(); })};
    }

    c_handle handle_ = nullptr;
    spawned *spawned_ = nullptr;
};

/** Spawns a stealable task on the calling task's worker, and gives its weft::join_handle. */
template <typename Work> [[nodiscard]] auto spawn(Work work, spawn_options options = {})
{
    return join_handle(weft::as_task(std::move(work)), [=](auto call, auto handle, auto drop) {
        return weft_spawn(call, handle, .name = options.name, .drop_result = drop,
                          .group = options.group);
    });
}

/** Spawns a stealable task on the lighter of two random workers. Any thread. */
template <typename Work>
[[nodiscard]] auto spawn(weft_runtime *runtime, Work work, spawn_options options = {})
{
    return join_handle(weft::as_task(std::move(work)), [=](auto call, auto handle, auto drop) {
        return weft_runtime_spawn(runtime, call, handle, .name = options.name, .drop_result = drop,
                                  .group = options.group);
    });
}

/** Spawns a stealable task and runs it at once, until it first suspends. */
template <typename Work> [[nodiscard]] auto spawn_eager(Work work, spawn_options options = {})
{
    return join_handle(weft::as_task(std::move(work)), [=](auto call, auto handle, auto drop) {
        return weft_spawn_eager(call, handle, .name = options.name, .drop_result = drop,
                                .group = options.group);
    });
}

/** Spawns a task that stays on the calling task's worker. */
template <typename Work> [[nodiscard]] auto spawn_local(Work work, spawn_options options = {})
{
    return join_handle(weft::as_task(std::move(work)), [=](auto call, auto handle, auto drop) {
        return weft_spawn_local(call, handle, .name = options.name, .drop_result = drop,
                                .group = options.group);
    });
}

/** Spawns a task that stays on the lighter of two random workers. Any thread. */
template <typename Work>
[[nodiscard]] auto spawn_pinned(weft_runtime *runtime, Work work, spawn_options options = {})
{
    return join_handle(weft::as_task(std::move(work)), [=](auto call, auto handle, auto drop) {
        return weft_spawn_pinned(runtime, call, handle, .name = options.name, .drop_result = drop,
                                 .group = options.group);
    });
}

/** Spawns a task that stays on `worker`. Any thread. */
template <typename Work>
[[nodiscard]] auto spawn_to(weft_runtime *runtime, int worker, Work work,
                            spawn_options options = {})
{
    return join_handle(weft::as_task(std::move(work)), [=](auto call, auto handle, auto drop) {
        return weft_spawn_to(runtime, worker, call, handle, .name = options.name,
                             .drop_result = drop, .group = options.group);
    });
}

/** Runs `work` as weft_block_on() does, and gives its result or throws its exception. It takes
 * whatever weft::as_task does, and throws as weft::check does if that cannot start. A null
 * `runtime` makes one for this call. */
template <typename Work> auto block_on(weft_runtime *runtime, Work work)
{
    auto root = weft::as_task(std::move(work));

    check(weft_block_on(runtime, root.call(), nullptr), "weft::block_on");
    return root.get();
}

} // namespace weft
