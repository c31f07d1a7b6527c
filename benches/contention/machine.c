/* The fibers, and a binary heap that orders them by the time at which each goes on. */
#undef _FORTIFY_SOURCE /* which would refuse a jump to another stack */

#include "machine.h"

#include <err.h>
#include <link.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define NEVER INT64_MAX

enum {
    STACK_SIZE = 512 * 1024,
    BOOT_TIME = 1000000000, /* nanoseconds, as are the next; the runtime takes 0 for no time */
    WAKE_LATENCY = 5000,
    /* A thread may run this far ahead, which is less than one handover takes and saves switches. */
    LEAD = 20,
};

struct thread {
    int64_t due; /* its key in the heap: `now` as of its last turn, or when its sleep ends */
    unsigned place;
    int64_t now, slept;
    const void *key; /* what it sleeps on, or NULL */
    bool is_asleep, has_begun, has_ended;
    void *(*run)(void *);
    void *argument;
    char *locals; /* its thread-local variables, while another thread runs */
    jmp_buf resume;
};

static struct thread threads[MOST_THREADS], *heap[MOST_THREADS], *self = threads;
static unsigned thread_count;
static struct {
    char *live;
    const char *initial;
    size_t size, initial_size;
} locals;

static void put(struct thread *thread, unsigned place)
{
    heap[place] = thread;
    thread->place = place;
}

static void set_due(struct thread *thread, int64_t due)
{
    unsigned place = thread->place;

    thread->due = due;
    for (; place > 0 && heap[(place - 1) / 2]->due > due; place = (place - 1) / 2)
        put(heap[(place - 1) / 2], place);
    for (unsigned child; (child = 2 * place + 1) < thread_count; place = child) {
        child += child + 1 < thread_count && heap[child + 1]->due < heap[child]->due;
        if (heap[child]->due > due)
            break;
        put(heap[child], place);
    }
    put(thread, place);
}

static void *allocate(size_t size)
{
    void *memory = calloc(1, size + 1);

    if (!memory)
        err(1, "a simulated thread");
    return memory;
}

static void run_earliest(void);

static void run_self(void)
{
    self->run(self->argument);
    self->has_ended = self->is_asleep = true;
    machine_wake(self, MOST_THREADS);
    set_due(self, NEVER);
    run_earliest();
}

_Noreturn static void begin_self(void)
{
    static ucontext_t context;

    self->has_begun = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = allocate(STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&context, run_self, 0);
    setcontext(&context);
    err(1, "setcontext");
}

/* swapcontext would make a system call for every switch. */
static void run_earliest(void)
{
    if (heap[0]->due == NEVER)
        errx(1, "every simulated thread is asleep for ever");
    if (heap[0] == self || _setjmp(self->resume))
        return;
    memcpy(self->locals, locals.live, locals.size);
    self = heap[0];
    memcpy(locals.live, self->locals, locals.size);
    if (!self->has_begun)
        begin_self();
    _longjmp(self->resume, 1);
}

/* The first object is the program, into which the library is linked. */
static int find_locals(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type != PT_TLS)
            continue;
        locals.live = object->dlpi_tls_data;
        locals.size = segment->p_memsz;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        locals.initial = (const char *)(object->dlpi_addr + segment->p_vaddr);
        locals.initial_size = segment->p_filesz;
    }
    return 1;
}

static struct thread *add_thread(int64_t now)
{
    if (thread_count == MOST_THREADS)
        errx(1, "too many simulated threads");

    struct thread *thread = &threads[thread_count];

    *thread = (struct thread){.now = now, .slept = now, .locals = allocate(locals.size)};
    memcpy(thread->locals, locals.initial, locals.initial_size);
    put(thread, thread_count++);
    set_due(thread, now);
    return thread;
}

void machine_boot(void)
{
    dl_iterate_phdr(find_locals, NULL);
    if (!locals.live)
        errx(1, "the program's thread-local variables were not found");
    add_thread(BOOT_TIME)->has_begun = true;
}

unsigned machine_start(void *(*run)(void *), void *argument)
{
    struct thread *thread = add_thread(self->now + WAKE_LATENCY);

    thread->run = run;
    thread->argument = argument;
    return (unsigned)(thread - threads);
}

void machine_join(unsigned thread)
{
    if (!threads[thread].has_ended)
        machine_wait(&threads[thread], NEVER);
}

unsigned machine_self(void)
{
    return (unsigned)(self - threads);
}

int64_t machine_now(void)
{
    return self->now;
}

void machine_charge(int64_t duration)
{
    self->now += duration;
}

void machine_take_turn(void)
{
    if (self->now - self->due <= LEAD)
        return;
    set_due(self, self->now);
    run_earliest();
}

void machine_compute(int64_t duration)
{
    machine_charge(duration);
    machine_take_turn();
}

bool machine_wait(const void *key, int64_t deadline)
{
    self->key = key;
    self->is_asleep = true;
    set_due(self, deadline > self->now ? deadline : self->now);
    run_earliest();

    bool was_woken = key && !self->key;

    self->key = NULL;
    self->is_asleep = false;
    self->slept += self->due - self->now;
    self->now = self->due;
    return was_woken;
}

void machine_wake(const void *key, int count)
{
    for (; count > 0; count--) {
        struct thread *first = NULL;

        for (struct thread *thread = threads; thread < threads + thread_count; thread++)
            if (thread->key == key && (!first || thread->now < first->now))
                first = thread;
        if (!first)
            return;

        int64_t due = (self->now > first->now ? self->now : first->now) + WAKE_LATENCY;

        first->key = NULL;
        if (due < first->due)
            set_due(first, due);
    }
}

bool machine_is_asleep(unsigned thread)
{
    return threads[thread].is_asleep;
}

/* A thread that computes has its clock set ahead at once, but has not used that time yet. */
int64_t machine_cpu_time(unsigned thread)
{
    const struct thread *of = &threads[thread];
    int64_t used = (of->now < self->now ? of->now : self->now) - of->slept;

    return used > 0 ? used : 0;
}

bool machine_is_thread_local(uintptr_t address)
{
    return address - (uintptr_t)locals.live < locals.size;
}
