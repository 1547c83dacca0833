/* Sends the file `model` to the slots in the file `flash`, and prints the outcome and the size of the
 * model that runs afterwards. The flash is the twin of the mock in tests/update.rs.
 * Arguments: the fingerprint, the bytes before a power cut, whether there is ECC, whether to approve. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "status.h"
#include "treelet_update.h"

enum { START = 256, END = 1280, CAPACITY = 1536, WORD = 8, ERASE_SIZE = 256 };

static struct {
    uint8_t bytes[CAPACITY], is_torn[CAPACITY / WORD];
} image;
static unsigned long power, has_ecc;
static uint8_t file[8192];
static size_t file_size;

static int change(uint32_t at, uint8_t byte) {
    assert(at >= START && at < END);
    if (power == 0) {
        image.bytes[at] = (uint8_t)((image.bytes[at] & 0xaa) | (byte & 0x55));
        if (has_ecc) image.is_torn[at / WORD] = 1;
        return -1;
    }
    image.bytes[at] = byte;
    image.is_torn[at / WORD] = 0;
    power--;
    return 0;
}

static int is_readable(uint32_t offset, size_t count) {
    assert(offset >= START && offset + count <= END);
    while (count-- > 0) {
        if (image.is_torn[offset++ / WORD]) return 0;
    }
    return 1;
}

static int read_flash(void *context, uint32_t offset, uint8_t *bytes, size_t count) {
    assert(context == &image);
    if (!is_readable(offset, count)) return -1;
    memcpy(bytes, image.bytes + offset, count);
    return 0;
}

static int write_flash(void *context, uint32_t offset, const uint8_t *bytes, size_t count) {
    assert(context == &image && offset % WORD == 0 && count % WORD == 0);
    for (; count > 0; count--) {
        assert(image.bytes[offset] == 0xff);
        if (change(offset++, *bytes++)) return -1;
    }
    return 0;
}

static int erase_flash(void *context, uint32_t start, uint32_t end) {
    assert(context == &image && start % ERASE_SIZE == 0 && end % ERASE_SIZE == 0);
    while (start < end) {
        if (change(start++, 0xff)) return -1;
    }
    return 0;
}

static const uint8_t *map_flash(void *context, uint32_t offset, size_t count) {
    assert(context == &image && is_readable(offset, count));
    return image.bytes + offset;
}

static int approve(void *context, const treelet_model *model, const uint8_t *bytes) {
    return *(char *)context == '1' && model->size == file_size && memcmp(bytes, file, file_size) == 0;
}

static const treelet_flash flash = {&image, read_flash, write_flash, erase_flash, map_flash, CAPACITY, ERASE_SIZE};

static void a_wrong_range_is_refused_and_never_erased(void) {
    static const uint32_t ranges[][2] = {{0, 0}, {0, 256}, {512, 0}, {32, 1024}, {0, 1000}, {1024, 1792}};
    treelet_slots slots;
    size_t index;
    for (index = 0; index < sizeof ranges / sizeof *ranges; index++) {
        assert(treelet_slots_init(&slots, &flash, ranges[index][0], ranges[index][1], 0) == TREELET_ERROR_RANGE);
        assert(treelet_slots_begin(&slots) == TREELET_ERROR_RANGE);
        assert(treelet_slots_write(&slots, file, 1) == TREELET_ERROR_NOT_BEGUN);
    }
}

int main(int count, char **arguments) {
    FILE *stored = fopen("flash", "r+b"), *sent = fopen("model", "rb");
    treelet_slots slots;
    treelet_model model;
    treelet_status status;
    size_t at;
    assert(count == 5 && stored && sent && fread(&image, sizeof image, 1, stored) == 1);
    file_size = fread(file, 1, sizeof file, sent);
    power = strtoul(arguments[2], NULL, 10);
    has_ecc = strtoul(arguments[3], NULL, 10);
    a_wrong_range_is_refused_and_never_erased();

    status = treelet_slots_init(&slots, &flash, START, END, (uint32_t)strtoul(arguments[1], NULL, 10));
    treelet_slots_require_probabilities(&slots);
    if (status == TREELET_OK) status = treelet_slots_begin(&slots);
    for (at = 0; at < file_size && status == TREELET_OK; at += 13) {
        status = treelet_slots_write(&slots, file + at, file_size - at < 13 ? file_size - at : 13);
    }
    if (status == TREELET_OK) status = treelet_slots_finish(&slots, approve, arguments[4]);
    printf("%s %zu\n", status_name(status), treelet_slots_active(&slots, &model) == TREELET_OK ? model.size : 0);

    rewind(stored);
    return fwrite(&image, sizeof image, 1, stored) != 1 || fclose(stored) || fclose(sent);
}
