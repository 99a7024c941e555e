/* The containers and sorters of base/. */
#include "base/buffer.h"
#include "base/delta.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/relay.h"
#include "base/sorter.h"
#include "base/spill.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/support.h"

static void packed_values_come_back(void **state) {
    (void)state;
    const int64_t values[] = {0, -1, 62, 63, -64, 1 << 20, INT64_MAX, UNKNOWN, UNKNOWN + 1};
    struct buffer bytes = {0};
    pack_int(&bytes, UNKNOWN);
    assert_int_equal(bytes.size, 1);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        pack_int(&bytes, values[i]);
    pack_double(&bytes, -0.25);
    pack_text(&bytes, NULL);
    pack_text(&bytes, "name");
    for (size_t size = 1; size <= bytes.size; size++) {
        struct unpacker from = unpacker_of(bytes.data + 1, size - 1);
        bool same = true;
        for (size_t i = 0; i < COUNT_OF(values); i++)
            same &= unpack_int(&from) == values[i];
        same &= unpack_double(&from) == -0.25 && !unpack_text(&from);
        const char *text = unpack_text(&from);
        assert_int_equal(from.broken, size < bytes.size);
        assert_int_equal(same && text && strcmp(text, "name") == 0, size == bytes.size);
    }
    buffer_free(&bytes);
}

static void the_map_equals_an_array(void **state) {
    (void)state;
    int64_t expected[500] = {0};
    struct map map = {0};
    uint64_t seed = 1;
    for (int64_t step = 1; step < 100000; step++) {
        int64_t key = random_below(&seed, COUNT_OF(expected));
        const int64_t *found = map_find(&map, key << 32);
        assert_int_equal(found ? *found : 0, expected[key]);
        expected[key] = random_below(&seed, 3) ? step : 0;
        if (expected[key])
            *map_put(&map, key << 32) = step;
        else
            map_remove(&map, key << 32);
    }
    map_free(&map);
}

static void interned_keys_keep_their_ids(void **state) {
    (void)state;
    struct interner interner = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t key = 0; key < 1000; key++) {
            bool added;
            assert_int_equal(intern(&interner, &key, sizeof key, &added), key + 1);
            assert_int_equal(added, pass == 0);
        }
    }
    assert_int_equal(interner_find(&interner, "", 0), 0);
    assert_string_equal(interner_key(&interner, intern_text(&interner, "")), "");
    interner_free(&interner);
}

/* The buffer is no larger than promised, so that the sanitizers see any step beyond it. */
static size_t check_block(const uint64_t *words, size_t count, size_t size) {
    unsigned char *packed = xcalloc(1, delta_reach(size));
    void *unpacked = xmalloc(count * size);
    size_t used = delta_pack(packed, words, count, size);
    const unsigned char *from = packed;
    assert_int_equal(delta_unpack(&from, unpacked, size), count);
    assert_ptr_equal(from, packed + used);
    assert_memory_equal(unpacked, words, count * size);
    free(unpacked);
    free(packed);
    return used;
}

static void packed_blocks_come_back(void **state) {
    (void)state;
    uint64_t words[3 * DELTA_BLOCK_RECORDS], seed = 3;
    for (int bits = 0; bits < 64; bits++) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = ((uint64_t)random_below(&seed, 3) - 1) << bits;
        for (size_t count = 1; count <= DELTA_BLOCK_RECORDS; count++)
            for (size_t size = 8; size <= 24; size += 8)
                check_block(words, count, size);
    }
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i % 3 ? (uint64_t)UNKNOWN : 1700000000000000000 + 1000 * i;
    assert_true(check_block(words, DELTA_BLOCK_RECORDS, 24) < sizeof words / 8);
}

struct record {
    struct sort_key key;
    int64_t serial;
};

static void check_sorter(size_t budget, int64_t spread) {
    enum {
        COUNT = 30000
    };
    struct sorter *sorter = sorter_new(sizeof(struct record), budget, NULL);
    uint64_t seed = 7;
    for (int64_t i = 0; i < COUNT; i++) {
        struct record record = {{i / 4 + random_below(&seed, spread), random_below(&seed, 2)}, i};
        sorter_add(sorter, (uint32_t)(i % 3), &record);
        if (i == 1000)
            sorter_shrink(sorter, budget / 2);
    }
    for (size_t groups = 1; groups <= 3; groups++) {
        struct sorted *cursor = sorted_open(sorter, (const uint32_t[]){0, 1, 2}, groups);
        struct record last = {{-1, 0}, 0};
        int64_t count = 0;
        for (const struct record *next; (next = sorted_next(cursor)); last = *next, count++) {
            int order = last.key.major != next->key.major
                            ? compare_i64(last.key.major, next->key.major)
                            : compare_i64(last.key.minor, next->key.minor);
            assert_true(order < 0 || (order == 0 && (groups > 1 || last.serial < next->serial)));
        }
        assert_int_equal(count, COUNT / 3 * groups);
        sorted_close(cursor);
    }
    struct error error = {0};
    assert_ok(sorter_ok(sorter, &error), &error);
    sorter_free(sorter);
}

static void sorting_is_stable_in_memory_and_on_disk(void **state) {
    (void)state;
    for (int64_t spread = 1; spread <= 10000; spread *= 100) {
        check_sorter(100 << 20, spread);
        check_sorter(10000, spread);
        check_sorter(200000, spread);
    }
}

static void spilled_bytes_come_back(void **state) {
    (void)state;
    enum {
        PIECE = 3 << 20,
        PIECES = 7
    };
    struct spill spill = spill_new(NULL);
    struct buffer out = {0};
    struct error error = {0};
    char *piece = xmalloc(PIECE);
    for (int i = 0; i < PIECES; i++)
        assert_int_equal(spill_add(&spill, memset(piece, i, PIECE), PIECE), i * PIECE);
    for (int i = 0; i < PIECES; i++) {
        assert_ok(spill_read(&spill, i * PIECE, PIECE, &out, &error), &error);
        assert_memory_equal(out.data, memset(piece, i, PIECE), PIECE);
    }
    free(piece);
    buffer_free(&out);
    spill_free(&spill);
}

static void scratch_files_of_any_size_get_closed(void **state) {
    (void)state;
    struct error error = {0};
    for (off_t size = 1; size <= 1 << 30; size <<= 30) {
        int fd = file_scratch(NULL, &error);
        assert_ok(fd >= 0, &error);
        assert_int_equal(ftruncate(fd, size), 0);
        file_drop_scratch(fd);
        while (size > 1 && fcntl(fd, F_GETFD) >= 0) /* if never, the test times out */
            usleep(1000);
        assert_int_equal(fcntl(fd, F_GETFD), -1);
    }
}

/* Takes numbers while they count up from 0, until 5000. */
static bool take_in_order(void *context, const void *records, size_t count) {
    int64_t *next = context;
    for (size_t i = 0; i < count; i++, (*next)++)
        if (((const int64_t *)records)[i] != *next || *next == 5000)
            return false;
    return true;
}

static void the_relay_keeps_order_and_stops(void **state) {
    (void)state;
    int64_t taken = 0;
    struct relay *relay = relay_new(sizeof taken, 7, take_in_order, &taken);
    for (int64_t i = 0; i < 9000; i++) {
        *(int64_t *)relay_slot(relay) = i;
        if (i != 2 && i != 3999)
            continue;
        relay_drain(relay);
        assert_int_equal(taken, i + 1);
        assert_false(relay_stopped(relay));
    }
    relay_drain(relay);
    assert_true(relay_stopped(relay));
    assert_int_equal(taken, 5000);
    relay_free(relay);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_values_come_back),
        cmocka_unit_test(the_map_equals_an_array),
        cmocka_unit_test(interned_keys_keep_their_ids),
        cmocka_unit_test(packed_blocks_come_back),
        cmocka_unit_test(sorting_is_stable_in_memory_and_on_disk),
        cmocka_unit_test(spilled_bytes_come_back),
        cmocka_unit_test(scratch_files_of_any_size_get_closed),
        cmocka_unit_test(the_relay_keeps_order_and_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
