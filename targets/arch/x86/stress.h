#define FLUSH_LINE "clflush (%0)"

/* In qemu 7.2 a signal changes what the interrupted code computes. */
#ifdef __i386__
#define CAN_INTERRUPT !EMULATED
#endif
