/* The workers, which run the threads of a test over many instances.

   The main thread is worker 0 and leads. It describes an epoch, a stretch with one setting, and the whole crew
   runs it in rounds: barrier, run every instance, barrier, count and reset a share each. Nothing but a call
   and a return comes between the harness and a thread's code, and the meetings within a round order nothing. */

static struct worker {
    _Alignas(APART) atomic_ulong arrived;
    _Alignas(APART) atomic_ulong met;
    _Alignas(APART) atomic_ulong stage; /* for the watchdog: odd while it runs a round's instances */
    _Atomic clockid_t clock;
    _Alignas(APART) struct histogram histogram;
    unsigned long turn, meeting;
    uint64_t random;
    pthread_t thread;
} workers[MAX_THREADS];

/* Written by the leader, on the other side of a barrier from every read. */
static struct {
    _Alignas(APART) size_t size;
    bool crowded; /* more workers than cores */
    bool dismissed;
    _Alignas(APART) atomic_ulong stalled; /* nanoseconds spent waiting for a worker that had lost its core */
} crew;

static struct {
    _Alignas(APART) struct setting setting;
    bool serial;      /* worker 0 runs the threads one after another, in each order in turn */
    size_t instances; /* of a round */
    size_t span;      /* the next power of two */
    uint64_t seed, rounds, deadline;
    _Alignas(APART) bool last_round;
} epoch;

static struct {
    _Alignas(APART) atomic_ulong noise;
} hot_line;

static _Thread_local struct {
    unsigned spins;
    uint64_t since;
    bool napped;
} waiting;

static void start_watching(struct worker *self);

/* A worker that is late has lost its core to another process. Sleeping, unlike yielding, earns the core back
   on waking; and since a wait spins for longer than it sleeps, the crew soon runs all at once again. */
static void idle(void)
{
    if (!crew.crowded && ++waiting.spins % 1024)
        return;
    uint64_t time = now();
    if (!waiting.since)
        waiting.since = time;
    if ((waiting.napped = time - waiting.since > 300 * MICROSECOND))
        nap(30 * MICROSECOND);
    else if (crew.crowded)
        sched_yield();
}

/* ThreadSanitizer sees only the tests' code, so it is told of each barrier. A worker may reach the next barrier
   before another has left this one, so two objects stand for them in turn. */
extern void __tsan_release(void *object) __attribute__((weak));
extern void __tsan_acquire(void *object) __attribute__((weak));
static long sanitized_barrier[2];

static void barrier(struct worker *self)
{
    size_t size = crew.size; /* the leader may change it as soon as all have arrived */
    waiting.since = waiting.spins = waiting.napped = 0;
    if (__tsan_release)
        __tsan_release(&sanitized_barrier[self->turn % 2]);
    arrive(&self->arrived, ++self->turn);
    for (struct worker *other = workers; other < workers + size; other++)
        if (other != self)
            await(&other->arrived, self->turn);
    if (__tsan_acquire)
        __tsan_acquire(&sanitized_barrier[(self->turn - 1) % 2]);
    if (waiting.napped)
        atomic_fetch_add_explicit(&crew.stalled, (unsigned long)(now() - waiting.since), memory_order_relaxed);
}

/* Lines the workers up in time. Nothing rests on it, so it gives up on one that is late. */
static bool meet(struct worker *self)
{
    atomic_store_explicit(&self->met, self->meeting, memory_order_relaxed);
    for (struct worker *other = workers; other < workers + crew.size; other++)
        for (unsigned spins = 0; atomic_load_explicit(&other->met, memory_order_relaxed) < self->meeting;)
            if (++spins > 1 << 16)
                return false;
    return true;
}

/* Deals the test's threads to the workers, at least one each, and returns how many this one has. Every worker
   draws the same numbers. */
static size_t deal(size_t self, uint64_t *random, unsigned char *mine)
{
    size_t threads = memory.test->threads, count = 0;
    unsigned char order[MAX_THREADS];
    for (size_t at = 0; at < threads; at++) {
        size_t other = below(random, (uint32_t)at + 1);
        order[at] = (unsigned char)at;
        order[at] = order[other];
        order[other] = (unsigned char)at;
    }
    for (size_t at = 0; at < threads; at++)
        if ((at < crew.size ? at : below(random, (uint32_t)crew.size)) == self)
            mine[count++] = order[at];
    return count;
}

static inline void call(size_t thread, size_t instance)
{
    const struct test *test = memory.test;
    test->body[thread](memory.address + instance * test->locations,
                       memory.out[thread] + instance * test->out_size[thread]);
}

/* Of a test with named variables: resets them before an instance, and reads them after it. */
static inline void start_instance(size_t instance)
{
    const struct test *test = memory.test;
    test->body[test->threads + 1](memory.address + instance * test->locations, NULL);
}

static inline void end_instance(size_t instance)
{
    call(memory.test->threads, instance);
}

static void run_serially(void)
{
    size_t threads = memory.test->threads;
    for (size_t instance = 0; instance < epoch.instances; instance++) {
        unsigned char left[MAX_THREADS];
        for (size_t at = 0; at < threads; at++)
            left[at] = (unsigned char)at;
        if (memory.test->named)
            start_instance(instance);
        for (size_t count = threads, digits = instance; count; digits /= count--) {
            call(left[digits % count], instance);
            left[digits % count] = left[count - 1];
        }
        if (memory.test->named)
            end_instance(instance);
    }
}

/* Decides which caches hold each line at the start. It reads the noise, since another worker may have begun. */
static void preload(struct worker *self)
{
    enum preload how = epoch.setting.knob[PRELOAD];
    uintptr_t previous = 0;
    size_t count = memory.test->locations;
    for (size_t column = 0; how != NO_PRELOAD && column < count; column++) {
        if (memory.test->location[column].room > USABLE)
            continue;
        for (size_t at = 0; at < epoch.instances; at++) {
            uintptr_t line = ((uintptr_t)memory.address[at * count + column] - (uintptr_t)arena) / LINE;
            if ((at && line == previous) || (how != READ_ALL && below(&self->random, 2)))
                continue;
            if (how == FLUSH_SOME)
                flush_line(&arena[line]);
            else
                (void)atomic_load_explicit((volatile atomic_ulong *)&arena[line].noise, memory_order_relaxed);
            previous = line;
        }
    }
}

static void run_group(struct worker *self, const unsigned char *mine, size_t count, size_t first, size_t last)
{
    const struct test *test = memory.test;
    const uint8_t *knob = epoch.setting.knob;
    if (count == 1 && !knob[PACE] && !knob[JAM]) {
        thread_body *body = test->body[*mine];
        size_t step = test->locations, out_step = test->out_size[*mine];
        void *const *row = memory.address + first * step;
        unsigned char *out = memory.out[*mine] + first * out_step;
        for (size_t left = last - first; left--; row += step, out += out_step)
            body(row, out);
        return;
    }
    uint64_t random = self->random;
    for (size_t instance = first; instance < last; instance++)
        for (size_t at = 0; at < count; at++) {
            /* As in a context switch. Else a thread could read its predecessor's stores before other cores can. */
            if (at)
                atomic_thread_fence(memory_order_seq_cst);
            if (knob[PACE])
                delay(below(&random, 1u << 2 * knob[PACE]));
            if (knob[JAM] == JAM_HOT_LINE) {
                atomic_store_explicit(&hot_line.noise, instance, memory_order_relaxed);
            } else if (knob[JAM] == JAM_NEARBY) {
                size_t line = below(&random, (uint32_t)(epoch.span * memory.columns));
                atomic_store_explicit(&arena[line].noise, instance, memory_order_relaxed);
            }
            call(mine[at], instance);
        }
    self->random = random;
}

static void run_round(struct worker *self, uint64_t *shared_random)
{
    const uint8_t *knob = epoch.setting.knob;
    size_t group = (size_t)1 << knob[GROUP], count = 0;
    unsigned char mine[MAX_THREADS];
    bool together = !crew.crowded && crew.size > 1;
    preload(self);
    for (size_t first = 0; first < epoch.instances; first += group) {
        if (!first || memory.test->threads > crew.size)
            count = deal((size_t)(self - workers), shared_random, mine);
        self->meeting++;
        together = together && meet(self);
        if (knob[SKEW])
            delay(below(&self->random, 16u << knob[SKEW]));
        run_group(self, mine, count, first, MIN(first + group, epoch.instances));
    }
    atomic_store_explicit(&self->met, self->meeting, memory_order_relaxed);
}

static inline void next_stage(struct worker *self)
{
    unsigned long stage = atomic_load_explicit(&self->stage, memory_order_relaxed);
    atomic_store_explicit(&self->stage, stage + 1, memory_order_relaxed);
}

/* To the watchdog, a worker that waits here has left the round, so only one that is stuck in a test counts. */
static void barrier_in_round(struct worker *self)
{
    next_stage(self);
    barrier(self);
    next_stage(self);
}

/* A round in which each instance has the named variables to itself, between two barriers. Whoever resets them
   has them in its cache and leaves the barrier first, so the workers take that in turn. */
static void run_in_turn(struct worker *self, uint64_t *shared_random)
{
    const uint8_t *knob = epoch.setting.knob;
    size_t index = (size_t)(self - workers), count = 0;
    unsigned char mine[MAX_THREADS];
    bool together = !crew.crowded && crew.size > 1;
    preload(self);
    for (size_t instance = 0; instance <= epoch.instances; instance++) {
        if (below(shared_random, (uint32_t)crew.size) == index) {
            if (instance)
                end_instance(instance - 1);
            if (instance < epoch.instances)
                start_instance(instance);
        }
        if (instance == epoch.instances)
            break;
        if (!instance || memory.test->threads > crew.size)
            count = deal(index, shared_random, mine);
        barrier_in_round(self);
        if (knob[GROUP] < GROUPS_IN_NICHE) {
            self->meeting++;
            together = together && meet(self);
        }
        if (knob[SKEW])
            delay(below(&self->random, 16u << knob[SKEW]));
        run_group(self, mine, count, instance, instance + 1);
        barrier_in_round(self);
    }
    atomic_store_explicit(&self->met, self->meeting, memory_order_relaxed);
}

/* Returns the number of instances that were run. */
static uint64_t run_epoch(struct worker *self)
{
    size_t index = (size_t)(self - workers);
    size_t first = epoch.instances * index / crew.size, last = epoch.instances * (index + 1) / crew.size;
    uint64_t shared_random = epoch.seed, rounds = 0;
    place(&epoch.setting, epoch.span, epoch.seed, first, last);
    do {
        rounds++;
        reset(first, last);
        barrier(self);
        next_stage(self);
        heap.open = true;
        if (!epoch.serial)
            (memory.test->named ? run_in_turn : run_round)(self, &shared_random);
        else if (index == 0)
            run_serially();
        heap.open = false;
        next_stage(self);
        if (index == 0)
            epoch.last_round = rounds == epoch.rounds || now() >= epoch.deadline;
        barrier(self);
        empty_heap();
        tally(&self->histogram, first, last);
    } while (!epoch.last_round);
    rounds *= epoch.instances;
    barrier(self);
    return rounds;
}

/* When workers share a core, one that spins in a test would keep it for a whole time slice from the one that
   it waits for. A timer makes it give way sooner. */
static _Thread_local timer_t slice_timer;
static const struct itimerspec slice = {.it_value.tv_nsec = 100 * MICROSECOND};

static void give_way(int signal)
{
    int saved = errno;
    (void)signal;
    sched_yield();
    timer_settime(slice_timer, 0, &slice, NULL);
    errno = saved;
}

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static bool start_slices(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = give_way, .sa_flags = SA_RESTART}, NULL);
    if (!CAN_INTERRUPT || !crew.crowded || timer_create(CLOCK_MONOTONIC, &event, &slice_timer))
        return false;
    timer_settime(slice_timer, 0, &slice, NULL);
    return true;
}

static void *worker_main(void *argument)
{
    struct worker *self = argument;
    start_watching(self);
    bool sliced = start_slices();
    for (barrier(self); !crew.dismissed; barrier(self))
        run_epoch(self);
    if (sliced)
        timer_delete(slice_timer);
    free(heap.bytes);
    return NULL;
}

static uint64_t lead_epoch(void)
{
    set_stress(epoch.setting.knob[STRESS] ? epoch.span * memory.columns : 0);
    barrier(workers);
    return run_epoch(workers);
}

static void resize_crew(size_t size, uint64_t *random)
{
    static bool sliced;
    if (size == crew.size)
        return;
    crew.dismissed = true;
    barrier(workers);
    for (size_t index = 1; index < crew.size; index++)
        pthread_join(workers[index].thread, NULL);
    if (sliced)
        timer_delete(slice_timer);
    crew.size = size;
    crew.crowded = size > cores.count;
    crew.dismissed = false;
    cores.first = below(random, (uint32_t)cores.count);
    for (struct worker *worker = workers; worker < workers + size; worker++) {
        atomic_store(&worker->arrived, worker->turn = 0);
        atomic_store(&worker->met, worker->meeting = 0);
        worker->random = mix(*random, (uint64_t)(worker - workers));
        if (!worker->histogram.bins)
            worker->histogram = new_histogram(256);
    }
    workers[0].thread = pthread_self();
    for (size_t index = size; index--;) {
        if (index)
            workers[index].thread = start_thread(worker_main, &workers[index]);
        pin(workers[index].thread, index);
    }
    place_stress(size);
    sliced = start_slices();
}
