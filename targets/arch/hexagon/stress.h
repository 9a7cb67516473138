/* In qemu 7.2 a signal changes what the interrupted code computes. */
#define CAN_INTERRUPT !EMULATED
