/* Hexagon's own names for the usual routines. */

#define ALIAS(name, original) __asm__(".globl __hexagon_" #name "\n.set __hexagon_" #name ", " #original)

ALIAS(divsi3, __divsi3);
ALIAS(udivsi3, __udivsi3);
ALIAS(modsi3, __modsi3);
ALIAS(umodsi3, __umodsi3);
ALIAS(divdi3, __divdi3);
ALIAS(udivdi3, __udivdi3);
ALIAS(moddi3, __moddi3);
ALIAS(umoddi3, __umoddi3);
ALIAS(memcpy_likely_aligned_min32bytes_mult8bytes, memcpy);
