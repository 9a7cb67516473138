/* The barrier. Each worker counts its arrivals in a flag of its own, then waits for every other flag. All that
   a worker did before it arrived happens before all that any worker does after it leaves. The project's tests
   prove this of the very text below under the C11 model, so it keeps to what a litmus test may hold. */

static void idle(void);

static void arrive(atomic_ulong *mine, unsigned long turn)
{
    atomic_store_explicit(mine, turn, memory_order_release);
}

/* No worker is more than one turn behind, so this also holds when a count of 32 bits wraps. */
static void await(atomic_ulong *theirs, unsigned long turn)
{
    while (atomic_load_explicit(theirs, memory_order_acquire) == turn - 1)
        idle();
}
