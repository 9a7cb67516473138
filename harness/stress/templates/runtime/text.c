/* Reads and writes decimal numbers. */

/* A variable of a state, extended to 128 bits. Compilers for 32-bit targets have no such type. */
typedef struct {
    uint64_t low, high;
} value;

static value negated(value number)
{
    return (value){-number.low, ~number.high + !number.low};
}

/* Returns the remainder. */
static unsigned divide_by_ten(value *number)
{
    uint64_t upper = number->high % 10 << 32 | number->low >> 32;
    uint64_t lower = upper % 10 << 32 | (uint32_t)number->low;
    *number = (value){upper / 10 << 32 | lower / 10, number->high / 10};
    return (unsigned)(lower % 10);
}

static value with_digit(value number, unsigned digit)
{
    uint64_t lower = (number.low & UINT32_MAX) * 10 + digit, upper = (number.low >> 32) * 10 + (lower >> 32);
    return (value){upper << 32 | (uint32_t)lower, number.high * 10 + (upper >> 32)};
}

/* Gives -1 at the end. */
static int read_letter(void)
{
    static unsigned char text[1 << 16];
    static ssize_t at, length;
    if (at == length) {
        while ((length = read(STDIN_FILENO, text, sizeof text)) < 0)
            if (errno != EINTR)
                give_up("cannot read the plan");
        at = 0;
    }
    return length ? text[at++] : -1;
}

static value read_value(void)
{
    int letter;
    do
        letter = read_letter();
    while (letter == ' ' || letter == '\n');
    bool negative = letter == '-';
    if (negative)
        letter = read_letter();
    if (letter < '0' || letter > '9')
        give_up("the plan is cut short or holds something other than numbers");
    value number = {0};
    for (; letter >= '0' && letter <= '9'; letter = read_letter())
        number = with_digit(number, (unsigned)(letter - '0'));
    return negative ? negated(number) : number;
}

/* Output is held back, since waking its reader would take a core from the workers. It does without stdio,
   so that a signal handler can send what is left. */
static struct {
    char text[1 << 18];
    size_t length;
} output;

static void send_output(void)
{
    for (size_t sent = 0; sent < output.length;) {
        ssize_t count = write(STDOUT_FILENO, output.text + sent, output.length - sent);
        if (count < 0 && errno != EINTR)
            _exit(EXIT_BROKEN);
        sent += (size_t)MAX(count, 0);
    }
    output.length = 0;
}

static void put(const char *text)
{
    size_t length = strlen(text);
    if (output.length + length > sizeof output.text)
        send_output();
    memcpy(output.text + output.length, text, length);
    output.length += length;
}

static void put_value(value number, bool is_signed)
{
    char text[48], *start = text + sizeof text;
    bool negative = is_signed && number.high >> 63;
    if (negative)
        number = negated(number);
    *--start = '\0';
    do
        *--start = (char)('0' + divide_by_ten(&number));
    while (number.low || number.high);
    if (negative)
        *--start = '-';
    *--start = ' ';
    put(start);
}

static void put_number(uint64_t number)
{
    put_value((value){number, 0}, false);
}
