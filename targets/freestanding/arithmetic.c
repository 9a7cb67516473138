/* libgcc's routines for integers of two words. None may use the operation that it stands for. */

#if __SIZEOF_LONG__ == 8
__extension__ typedef __int128 signed_pair;
__extension__ typedef unsigned __int128 pair;
#define PAIR(before, after) __##before##ti##after
#else
typedef int64_t signed_pair;
typedef uint64_t pair;
#define PAIR(before, after) __##before##di##after
#endif

typedef unsigned long word;

#define HIGH(number) ((word)((pair)(number) >> LONG_BIT))
#define JOIN(high, low) ((pair)(word)(high) << LONG_BIT | (word)(low))
#define MAGNITUDE(type, number) ((number) < 0 ? -(type)(number) : (type)(number))

pair PAIR(ashl, 3)(pair number, int count)
{
    word low = (word)number;
    if (count >= LONG_BIT)
        return JOIN(low << (count - LONG_BIT), 0);
    return count ? JOIN(HIGH(number) << count | low >> (LONG_BIT - count), low << count) : number;
}

pair PAIR(lshr, 3)(pair number, int count)
{
    word high = HIGH(number);
    if (count >= LONG_BIT)
        return high >> (count - LONG_BIT);
    return count ? JOIN(high >> count, high << (LONG_BIT - count) | (word)number >> count) : number;
}

pair PAIR(ashr, 3)(signed_pair number, int count)
{
    pair sign = number < 0 ? ~(pair)0 : 0;
    return PAIR(lshr, 3)((pair)number ^ sign, count) ^ sign;
}

pair PAIR(mul, 3)(pair left, pair right)
{
    pair product = 0;
    for (; right; right >>= 1, left <<= 1)
        if (right & 1)
            product += left;
    return product;
}

#define DIVISION(type, signed_type, NAME)                                        \
    type NAME(udivmod, 4)(type left, type right, type *remainder)                \
    {                                                                            \
        type quotient = 0, bit = 1;                                              \
        if (!right)                                                              \
            abort();                                                             \
        for (; right <= left >> 1; bit <<= 1)                                    \
            right <<= 1;                                                         \
        for (; bit; bit >>= 1, right >>= 1)                                      \
            if (left >= right)                                                   \
                left -= right, quotient |= bit;                                  \
        if (remainder)                                                           \
            *remainder = left;                                                   \
        return quotient;                                                         \
    }                                                                            \
    type NAME(divmod, 4)(signed_type left, signed_type right, type *remainder)   \
    {                                                                            \
        type quotient = NAME(udivmod, 4)(MAGNITUDE(type, left), MAGNITUDE(type, right), remainder); \
        if (remainder && left < 0)                                               \
            *remainder = -*remainder;                                            \
        return (left < 0) != (right < 0) ? -quotient : quotient;                 \
    }                                                                            \
    type NAME(udiv, 3)(type left, type right)                                    \
    {                                                                            \
        return NAME(udivmod, 4)(left, right, NULL);                              \
    }                                                                            \
    type NAME(div, 3)(signed_type left, signed_type right)                       \
    {                                                                            \
        return NAME(divmod, 4)(left, right, NULL);                               \
    }                                                                            \
    type NAME(umod, 3)(type left, type right)                                    \
    {                                                                            \
        NAME(udivmod, 4)(left, right, &left);                                    \
        return left;                                                             \
    }                                                                            \
    type NAME(mod, 3)(signed_type left, signed_type right)                       \
    {                                                                            \
        type remainder;                                                          \
        NAME(divmod, 4)(left, right, &remainder);                                \
        return remainder;                                                        \
    }

DIVISION(pair, signed_pair, PAIR)

/* Some 32-bit processors cannot divide at all. */
#if __SIZEOF_LONG__ == 4
#define SINGLE(before, after) __##before##si##after
DIVISION(word, long, SINGLE)
#endif

/* Conversions to and from floating types, for processors that can convert one word. */

#define WORD_RANGE (2.0 * (1ul << (LONG_BIT - 1)))

/* The number's first bits, with the last set if any after it is, so that rounding them rounds the number. */
static word leading_bits(pair number, float *scale)
{
    for (*scale = 1; HIGH(number); *scale *= 2)
        number = number >> 1 | (number & 1);
    return (word)number;
}

double PAIR(floatun, df)(pair number)
{
    if (LONG_BIT < __DBL_MANT_DIG__) /* both halves are exact, so only their sum is rounded */
        return (double)HIGH(number) * WORD_RANGE + (double)(word)number;
    float scale;
    double leading = (double)leading_bits(number, &scale);
    return leading * scale;
}

float PAIR(floatun, sf)(pair number)
{
    float scale, leading = (float)leading_bits(number, &scale);
    return leading * scale;
}

double PAIR(float, df)(signed_pair number)
{
    return (number < 0 ? -1 : 1) * PAIR(floatun, df)(MAGNITUDE(pair, number));
}

float PAIR(float, sf)(signed_pair number)
{
    return (number < 0 ? -1.0f : 1.0f) * PAIR(floatun, sf)(MAGNITUDE(pair, number));
}

pair PAIR(fixunsdf, )(double number)
{
    word high = (word)(number / WORD_RANGE);
    return JOIN(high, number - (double)high * WORD_RANGE);
}

pair PAIR(fixdf, )(double number)
{
    return number < 0 ? -PAIR(fixunsdf, )(-number) : PAIR(fixunsdf, )(number);
}

pair PAIR(fixunssf, )(float number)
{
    return PAIR(fixunsdf, )(number);
}

pair PAIR(fixsf, )(float number)
{
    return PAIR(fixdf, )(number);
}
