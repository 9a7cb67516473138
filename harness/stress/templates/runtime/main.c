/* Gives each test its turn, then spends what is left of the budget on those that still show new states. */

enum { MAX_STATES = 1 << 15, MAX_SERIAL_ORDERS = 720, FIRST_TRIALS = 8 };

#define SHORT_EPOCH (250 * MICROSECOND)

static uint64_t leader_random;

static bool is_forbidden(const struct bin *bin)
{
    return !(bin->marks & ALLOWED);
}

/* Wrong code can give a new state every time. Past MAX_STATES there is nothing more to learn from it. */
static bool is_settled(const struct test *test)
{
    return (plan.stop_after && test->hits >= plan.stop_after) ||
           test->histogram.size > test->expected_states + MAX_STATES;
}

static void note_new_state(struct test *test, struct bin *bin)
{
    bin->marks |= SEEN;
    if (epoch.serial)
        return;
    test->last_news = test->nanoseconds;
    if (!(test->rare = realloc(test->rare, (test->rare_states + 1) * sizeof *test->rare)))
        give_up("out of memory");
    test->rare[test->rare_states] = (struct rare_state){0};
    bin->rare = ++test->rare_states;
    if (is_forbidden(bin) || (bin->marks & WITNESS && !test->favourite))
        test->favourite = bin->rare;
}

static void collect(struct test *test, struct histogram *counts)
{
    for (uint32_t at = 0; at < counts->size; at++) {
        struct bin *found = nth_bin(counts, at);
        if (!found->count)
            continue;
        struct bin *bin = bin_of(&test->histogram, found->key, found->state, test->slots);
        if (!(bin->marks & SEEN))
            note_new_state(test, bin);
        if (bin->rare)
            test->rare[bin->rare - 1].count += found->count;
        if (is_forbidden(bin))
            test->hits += found->count;
        bin->count += found->count;
        found->count = 0;
    }
}

static void learn(struct test *test, struct pool *pool, float cost)
{
    float merit = 0;
    for (struct rare_state *rare = test->rare; rare < test->rare + test->rare_states; rare++) {
        float rate = (float)rare->count / cost;
        challenge(&rare->champion, epoch.setting, rate);
        if (rare->count)
            merit += rate / MAX(rate, rare->champion.score);
        rare->count = 0;
    }
    /* Until the champions have had rivals, matching them means little. */
    if (test->rare_states && ++test->trials > FIRST_TRIALS)
        challenge(&pool->niche[niche_of(&epoch.setting)], epoch.setting, merit / (float)test->rare_states);
}

static void size_epoch(uint64_t round, uint64_t in_all)
{
    epoch.instances = MIN(MIN(round, in_all), memory.capacity);
    epoch.rounds = in_all / epoch.instances;
    for (epoch.span = 1; epoch.span < epoch.instances;)
        epoch.span *= 2;
    epoch.seed = mix(leader_random, below(&leader_random, UINT32_MAX));
}

static struct setting choose_setting(const struct test *test, const struct pool *pool)
{
    if (test->trials <= FIRST_TRIALS || !below(&leader_random, 3))
        return draw_setting(pool, &leader_random);
    if (test->favourite && below(&leader_random, 2))
        return test->rare[test->favourite - 1].champion;
    return test->rare[below(&leader_random, test->rare_states)].champion;
}

static void describe_epoch(struct test *test, const struct pool *pool, uint64_t iterations_left)
{
    uint64_t orders = 1;
    for (size_t count = 2; count <= test->threads && orders < MAX_SERIAL_ORDERS; count++)
        orders *= count;
    epoch.serial = !test->iterations && !test->waits && orders <= iterations_left / 4;
    if (epoch.serial) {
        epoch.setting = (struct setting){0};
        size_epoch(orders, orders);
        epoch.rounds = 1;
        return;
    }
    epoch.setting = vary(choose_setting(test, pool), &leader_random);
    /* Epochs start small, so that even a short run tries many settings. */
    uint64_t in_all = MIN(MAX(test->iterations / 16, 128), MIN(iterations_left, test->most_at_once));
    size_epoch((uint64_t)64 << epoch.setting.knob[ROUND], in_all);
}

/* Placing the instances costs as much as running them, so a setting that has proved itself is kept longer. */
static uint64_t epoch_length(const struct test *test)
{
    bool proved = test->favourite && is_same(&epoch.setting, &test->rare[test->favourite - 1].champion);
    return MAX(SHORT_EPOCH, proved ? MIN(test->nanoseconds / 32, 2 * MILLISECOND) : 0);
}

/* A setting is not to blame for the time that other processes took. */
static uint64_t without_stalls(uint64_t took)
{
    uint64_t stalled = atomic_exchange_explicit(&crew.stalled, 0, memory_order_relaxed) / MAX(crew.size - 1, 1);
    return MAX(took - MIN(stalled, took), MIN(took, SHORT_EPOCH));
}

static void put_visit(struct test *test, uint64_t iterations, uint64_t nanoseconds, uint64_t stress_accesses)
{
    for (uint32_t at = 0; at < test->histogram.size; at++) {
        struct bin *bin = nth_bin(&test->histogram, at);
        if (!bin->count)
            continue;
        put("state");
        put_number(bin->count);
        put_number(is_forbidden(bin));
        for (size_t slot = 0; slot < test->slots; slot++)
            put_value(bin->state[slot], test->slot[slot].is_signed);
        put("\n");
        bin->count = 0;
    }
    put("ran");
    put_number((uint64_t)(test - plan.test));
    put_number(iterations);
    put_number(nanoseconds);
    put_number(stress_accesses);
    put("\n");
}

/* On one core a lone worker is much the fastest, but only two can interleave, so they take turns. */
static size_t crew_for(const struct test *test)
{
    size_t most = cores.count > 1 ? cores.count : 1 + test->nanoseconds / (10 * MILLISECOND) % 2;
    return MAX(test->waits ? test->threads : MIN(test->threads, most), 1);
}

/* Runs a test for so many more iterations or nanoseconds, whichever ends first. */
static void visit(struct test *test, uint64_t iterations, uint64_t nanoseconds)
{
    /* What an iteration costs besides its time: nothing, unless iterations are what will run out. */
    float price = iterations == UINT64_MAX ? 0 : MIN((float)nanoseconds / (float)iterations, 1000);
    struct pool *pool = &machine_pool[price < 50 ? PER_SECOND : PER_ITERATION];
    if (!test->iterations) {
        test->most_at_once = test->waits ? 1 : 128;
        test->expected_states = test->histogram.size;
    }
    atomic_store(&running_test, (size_t)(test - plan.test));
    prepare_memory(test);
    uint64_t start = now(), time = start, done = 0;
    unsigned long stress_before = atomic_load(&stress.accesses);
    do {
        resize_crew(crew_for(test), &leader_random);
        describe_epoch(test, pool, iterations - done);
        epoch.deadline = time + MIN(epoch_length(test), nanoseconds - (time - start));
        uint64_t ran = lead_epoch(), took = now() - time;
        time += took;
        done += ran;
        test->iterations += ran;
        test->nanoseconds += took;
        for (struct worker *worker = workers; worker < workers + crew.size; worker++)
            collect(test, &worker->histogram);
        learn(test, pool, (float)without_stalls(took) + price * (float)ran + 1);
        /* However slow an instance is, a round must end well within the limit for a hang. */
        if (took > 20 * MILLISECOND)
            test->most_at_once = MAX(MIN(test->most_at_once, ran) / 2, 1);
        else if (took < 5 * MILLISECOND)
            test->most_at_once = MAX(test->most_at_once, 4 * ran);
    } while (done < iterations && time - start < nanoseconds && !is_settled(test));
    for (struct worker *worker = workers; worker < workers + MAX_THREADS; worker++)
        clear_histogram(&worker->histogram);
    put_visit(test, done, time - start, atomic_load(&stress.accesses) - stress_before);
}

/* The test that has run for the shortest time in proportion to when it last showed something new. */
static struct test *most_promising(void)
{
    struct test *best = NULL;
    float best_promise = 0;
    for (struct test *test = plan.test; test < plan.test + plan.tests; test++) {
        float benefit_of_doubt = test->threads > 1 ? 200 * MICROSECOND : MICROSECOND;
        float promise = ((float)test->last_news + benefit_of_doubt) / (float)(test->nanoseconds + 1);
        if (!is_settled(test) && promise > best_promise)
            best = test, best_promise = promise;
    }
    return best;
}

int main(void)
{
    read_plan();
    leader_random = mix(plan.seed, 1);
    find_cores();
    start_watchdog();
    start_stress();
    put("start\n");
    send_output();
    uint64_t start = now(), sent = start;
    for (size_t at = 0;; at++) {
        uint64_t time = now();
        if (time - sent > 200 * MILLISECOND)
            send_output(), sent = time;
        struct test *test = at < plan.tests ? &plan.test[at] : most_promising();
        if (at < plan.tests) {
            visit(test, plan.iterations ? plan.iterations : UINT64_MAX,
                  plan.nanoseconds ? plan.nanoseconds : UINT64_MAX);
        } else if (test && time - start < plan.budget) {
            uint64_t slice = MAX(test->nanoseconds / 2, 500 * MICROSECOND);
            visit(test, UINT64_MAX, MIN(slice, plan.budget - (time - start)));
        } else {
            break;
        }
    }
    put_pools();
    put("end\n");
    send_output();
    _exit(0); /* without waiting for the other threads */
}
