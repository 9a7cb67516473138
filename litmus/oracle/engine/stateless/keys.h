/* Sets of things that were seen before, each known by a hash of 128 bits. */

static word mix(word h) {
    h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9u;
    h = (h ^ h >> 27) * 0x94D049BB133111EBu;
    return h ^ h >> 31;
}

/* The order in which parts are added does not matter. */
static void add_part(Key *key, word a, word b, word c) {
    key->a += mix(mix(mix(a + 0x9E3779B97F4A7C15u) + b) + c);
    key->b += mix(mix(mix(c + 0xD1B54A32D192ED03u) + a) + b);
}

static Key *place_of(const Keys *set, Key key) {
    for (size_t at = key.b;; at++) {
        Key *place = &set->keys[at & (set->capacity - 1)];
        if (!place->a || (place->a == key.a && place->b == key.b)) return place;
    }
}

/* Also adds it. */
static int is_new(Search *x, Keys *set, Key key) {
    if (2 * set->count >= set->capacity) {
        Keys larger = {.count = set->count, .capacity = set->capacity ? 4 * set->capacity : 64};
        larger.keys = allocate(x, &x->blocks, sizeof(Key) * larger.capacity);
        for (size_t i = 0; i < set->capacity; i++)
            if (set->keys[i].a) *place_of(&larger, set->keys[i]) = set->keys[i];
        *set = larger;
    }
    key.a |= 1;
    Key *place = place_of(set, key);
    if (place->a) return 0;
    *place = key;
    set->count++;
    return 1;
}
