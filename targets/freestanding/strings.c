/* The routines of <string.h> that compilers call of their own accord. */

#undef memcpy
#undef memset

typedef unsigned long __attribute__((may_alias)) any_word;

void *memcpy(void *to, const void *from, size_t size)
{
    unsigned char *target = to;
    const unsigned char *source = from;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(any_word) == 0)
        for (; size >= sizeof(any_word); size -= sizeof(any_word)) {
            *(any_word *)target = *(const any_word *)source;
            target += sizeof(any_word), source += sizeof(any_word);
        }
    while (size--)
        *target++ = *source++;
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return memcpy(to, from, size); /* ours copies upwards */
    while (size--)
        ((unsigned char *)to)[size] = ((const unsigned char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    unsigned char *target = to;
    if ((uintptr_t)to % sizeof(any_word) == 0)
        for (; size >= sizeof(any_word); size -= sizeof(any_word), target += sizeof(any_word))
            *(any_word *)target = ~0ul / 0xff * (unsigned char)byte;
    while (size--)
        *target++ = (unsigned char)byte;
    return to;
}

int memcmp(const void *one, const void *other, size_t size)
{
    for (const unsigned char *left = one, *right = other; size--; left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

int bcmp(const void *one, const void *other, size_t size) __attribute__((alias("memcmp")));

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
