/* IEEE 754 arithmetic on bit patterns, in integers only. softfloat.py names the codes and gives the same results. */

enum { SINGLE, DOUBLE, EXTENDED, QUAD };
enum { F_ADD, F_SUB, F_MUL, F_DIV, F_ADD_TO_ODD, F_COMPARE, F_CONVERT,
       F_FROM_SIGNED, F_FROM_UNSIGNED, F_TO_SIGNED, F_TO_UNSIGNED };
enum { NANS_CANONICAL, NANS_FIRST, NANS_FIRST_OR_NEGATIVE, NANS_SIGNALLING_FIRST };
/* In order of magnitude. x87 refuses some patterns as operands. */
enum { IS_ZERO, IS_FINITE, IS_INFINITE, IS_NAN, IS_REFUSED };

static const struct { int bits, precision, exponent_bits; } FORMATS[] = {
    {32, 24, 8}, {64, 53, 11}, {80, 64, 15}, {128, 113, 15}};

/* A finite number is digits * 2^(power - LEAD), with bit LEAD the highest. Bit 0 is set if lower ones were lost. */
enum { LEAD = 126 };
typedef struct { int kind, negative, power; unumber digits; } Real;

static inline unumber bit_at(int n) { return (unumber)1 << n; }

static inline unumber shift_sticky(unumber x, int by) {
    return by > 127 ? x != 0 : x >> by | ((x & (bit_at(by) - 1)) != 0);
}

static Real normalised(int negative, int power, unumber digits) {
    if (!digits) return (Real){IS_ZERO, negative, 0, 0};
    int top = digits >> 64 ? 127 - __builtin_clzll(digits >> 64) : 63 - __builtin_clzll(digits);
    return (Real){IS_FINITE, negative, power + top - LEAD, top > LEAD ? shift_sticky(digits, 1) : digits << (LEAD - top)};
}

static Real unpack(int format, unumber bits) {
    const int precision = FORMATS[format].precision, all_ones = (1 << FORMATS[format].exponent_bits) - 1;
    const int stored = precision - (format != EXTENDED), negative = bits >> (FORMATS[format].bits - 1) & 1;
    const int exponent = bits >> stored & all_ones;
    unumber digits = (bits & (bit_at(stored) - 1)) << (LEAD + 1 - precision);
    if (exponent && format != EXTENDED) digits |= bit_at(LEAD);
    if (exponent && !(digits >> LEAD)) return (Real){IS_REFUSED, negative, 0, 0};
    if (exponent == all_ones) return (Real){digits == bit_at(LEAD) ? IS_INFINITE : IS_NAN, negative, 0, digits};
    return normalised(negative, (exponent ? exponent : 1) - all_ones / 2, digits);
}

static unumber pack(int format, Real x, int to_odd, int *inexact) {
    const int precision = FORMATS[format].precision, all_ones = (1 << FORMATS[format].exponent_bits) - 1;
    const int stored = precision - (format != EXTENDED), spare = LEAD + 1 - precision;
    int exponent = x.kind == IS_ZERO ? 0 : all_ones;
    unumber digits = x.kind == IS_ZERO ? 0 : (x.digits | bit_at(LEAD)) >> spare;
    if (x.kind == IS_FINITE) {
        exponent = x.power + all_ones / 2;
        if (exponent < 1) x.digits = shift_sticky(x.digits, 1 - exponent), exponent = 1;
        const unumber rest = x.digits & (bit_at(spare) - 1);
        digits = x.digits >> spare;
        if (to_odd) digits |= rest != 0;
        else digits += rest + (digits & 1) > bit_at(spare - 1);
        if (digits >> precision) digits >>= 1, exponent++;
        *inexact = rest || exponent >= all_ones;
        if (exponent >= all_ones) exponent = all_ones, digits = bit_at(precision - 1);
        if (!(digits >> (precision - 1))) exponent = 0;
    }
    return (unumber)x.negative << (FORMATS[format].bits - 1) | (unumber)exponent << stored | (digits & (bit_at(stored) - 1));
}

static const Real INVALID = {IS_REFUSED, 0, 0, 0};

static int is_smaller(Real x, Real y) {
    return x.kind != y.kind ? x.kind < y.kind : x.power != y.power ? x.power < y.power : x.digits < y.digits;
}

static Real real_sum(Real x, Real y) {
    if (is_smaller(x, y)) return real_sum(y, x);
    if (y.kind == IS_INFINITE && x.negative != y.negative) return INVALID;
    if (x.kind == IS_ZERO) x.negative &= y.negative;
    if (x.kind != IS_FINITE || y.kind == IS_ZERO) return x;
    const unumber aligned = shift_sticky(y.digits, x.power - y.power);
    const unumber digits = x.negative == y.negative ? x.digits + aligned : x.digits - aligned;
    return normalised(digits && x.negative, x.power, digits);
}

static Real real_product(Real x, Real y) {
    const int negative = x.negative != y.negative;
    if (x.kind == IS_ZERO || y.kind == IS_ZERO)
        return x.kind == IS_INFINITE || y.kind == IS_INFINITE ? INVALID : (Real){IS_ZERO, negative, 0, 0};
    if (x.kind == IS_INFINITE || y.kind == IS_INFINITE) return (Real){IS_INFINITE, negative, 0, 0};
    const unumber a = x.digits >> 64, b = (word)x.digits, c = y.digits >> 64, d = (word)y.digits;
    const unumber low = b * d, middle = a * d + b * c + (low >> 64);
    return normalised(negative, x.power + y.power + 2, (a * c + (middle >> 64)) | ((word)middle || (word)low));
}

static Real real_quotient(Real x, Real y) {
    const int negative = x.negative != y.negative;
    if (x.kind != IS_FINITE || y.kind != IS_FINITE)
        return x.kind == y.kind ? INVALID : (Real){x.kind > y.kind ? IS_INFINITE : IS_ZERO, negative, 0, 0};
    unumber digits = 0, rest = x.digits;
    for (int i = LEAD; i >= 0; i--, rest <<= 1)
        if (rest >= y.digits) rest -= y.digits, digits |= bit_at(i);
    return normalised(negative, x.power - y.power, digits | (rest != 0));
}

/* Less, equal, greater or unordered. */
static int real_ordering(Real x, Real y) {
    if (x.kind >= IS_NAN || y.kind >= IS_NAN) return 3;
    if (x.kind == IS_ZERO && y.kind == IS_ZERO) return 1;
    if (x.negative != y.negative) return x.negative ? 0 : 2;
    const int larger = is_smaller(y, x) - is_smaller(x, y);
    return 1 + (x.negative ? -larger : larger);
}

static unumber real_to_integer(Real x, int is_signed, int *inexact) {
    const unumber most = is_signed ? bit_at(127) - !x.negative : x.negative ? 0 : ~(unumber)0;
    unumber whole = most;
    *inexact = x.kind != IS_ZERO;
    if (x.kind == IS_ZERO || x.kind >= IS_NAN || x.power < 0) return 0;
    if (x.kind == IS_FINITE && x.power < 128) {
        whole = x.power > LEAD ? x.digits << 1 : x.digits >> (LEAD - x.power);
        *inexact = whole > most || (x.power < LEAD && whole << (LEAD - x.power) != x.digits);
        if (whole > most) whole = most;
    }
    return x.negative ? -whole : whole;
}

static Real real_nan(int nans, Real x, Real y) {
    const unumber quiet = bit_at(LEAD - 1);
    if (nans == NANS_CANONICAL || x.kind == IS_REFUSED || y.kind == IS_REFUSED)
        return (Real){IS_NAN, nans == NANS_FIRST_OR_NEGATIVE, 0, quiet};
    if (x.kind != IS_NAN || (nans == NANS_SIGNALLING_FIRST && y.kind == IS_NAN && x.digits & ~y.digits & quiet)) x = y;
    x.digits |= quiet;
    return x;
}

static unumber floating_result(int code, number a, number b, int *inexact) {
    const int operation = code & 15, source = code >> 4 & 3, target = code >> 6 & 3, nans = code >> 8 & 3;
    if (operation == F_FROM_SIGNED || operation == F_FROM_UNSIGNED) {
        const int negative = operation == F_FROM_SIGNED && a < 0;
        return pack(target, normalised(negative, LEAD, negative ? -(unumber)a : (unumber)a), 0, inexact);
    }
    Real x = unpack(source, a), y = operation == F_CONVERT ? x : unpack(source, b);
    if (operation == F_COMPARE) return real_ordering(x, y);
    if (operation >= F_TO_SIGNED) return real_to_integer(x, operation == F_TO_SIGNED, inexact);
    if (x.kind >= IS_NAN || y.kind >= IS_NAN) return pack(target, real_nan(nans, x, y), 0, inexact);
    y.negative ^= operation == F_SUB;
    if (operation == F_MUL) x = real_product(x, y);
    else if (operation == F_DIV) x = real_quotient(x, y);
    else if (operation != F_CONVERT) x = real_sum(x, y);
    return pack(target, x.kind == IS_REFUSED ? real_nan(nans, x, x) : x, operation == F_ADD_TO_ODD, inexact);
}

static number floating(int code, number a, number b) {
    int inexact = 0;
    const unumber result = floating_result(code, a, b, &inexact);
    return code >> 10 & 1 ? (number)inexact : (number)result;
}
