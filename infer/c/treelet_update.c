/* Two model slots in flash. treelet_update.h describes them. */
#include "treelet_update.h"

treelet_status treelet_slots_init(treelet_slots *slots, const treelet_flash *flash, uint32_t start, uint32_t end, uint32_t fingerprint) {
    uint32_t unit = flash->erase_size, slot_size;
    memset(slots, 0, sizeof *slots);
    slots->flash = flash;
    if (unit == 0 || start >= end || end > flash->capacity || start % unit || end % unit) return TREELET_ERROR_RANGE;
    slot_size = (end - start) / 2u / unit * unit;
    if (slot_size <= TREELET_BLOCK || (start | slot_size) % TREELET_BLOCK) return TREELET_ERROR_RANGE;
    slots->start = start;
    slots->slot_size = slot_size;
    slots->fingerprint = fingerprint;
    return TREELET_OK;
}

void treelet_slots_require_probabilities(treelet_slots *slots) {
    slots->needs_probabilities = 1;
}

/* How many of the `most` bytes from `offset` on can be read, up to the first block that cannot. */
static uint32_t treelet_readable(const treelet_flash *flash, uint32_t offset, uint32_t most) {
    uint32_t block[TREELET_BLOCK / 4], count;
    for (count = 0; count < most; count += TREELET_BLOCK) {
        if (flash->read(flash->context, offset + count, (uint8_t *)block, TREELET_BLOCK) != 0) return count;
    }
    return most;
}

/* Loads the model at the start of `bytes`, if it suits the firmware. */
static treelet_status treelet_load_suitable(const treelet_slots *slots, treelet_model *model, const uint8_t *bytes, uint32_t count) {
    treelet_status status = treelet_load_prefix(model, bytes, (size_t)count);
    if (status != TREELET_OK) return status;
    if (model->fingerprint != slots->fingerprint) return TREELET_ERROR_FINGERPRINT;
    return slots->needs_probabilities && !model->has_probabilities ? TREELET_ERROR_NO_PROBABILITIES : TREELET_OK;
}

/* Whether the slot at `offset` has a whole record. If so, it sets `sequence`. */
static int treelet_is_committed(const treelet_flash *flash, uint32_t offset, uint32_t *sequence) {
    uint32_t block[TREELET_BLOCK / 4];
    const uint8_t *record = (const uint8_t *)block;
    int place;
    if (flash->read(flash->context, offset, (uint8_t *)block, TREELET_BLOCK) != 0) return 0;
    for (place = 3; place >= 0; place--) *sequence = *sequence << 8 | record[place];
    return block[0] == (uint32_t)~block[1];
}

/* Loads the newest valid model, and sets its slot's offset and number. Gives 0 if there is none. */
static int treelet_find_newest(const treelet_slots *slots, treelet_model *model, uint32_t *offset, uint32_t *sequence) {
    const treelet_flash *flash = slots->flash;
    uint32_t offsets[2], sequences[2] = {0, 0};
    int is_committed[2], slot, tries;
    if (slots->slot_size == 0) return 0;
    for (slot = 0; slot < 2; slot++) {
        offsets[slot] = slots->start + (slot ? slots->slot_size : 0u);
        is_committed[slot] = treelet_is_committed(flash, offsets[slot], sequences + slot);
    }
    for (slot = sequences[1] > sequences[0], tries = 2; tries > 0; slot = !slot, tries--) {
        uint32_t file = offsets[slot] + TREELET_BLOCK;
        uint32_t count = is_committed[slot] ? treelet_readable(flash, file, slots->slot_size - TREELET_BLOCK) : 0u;
        if (count > 0 && treelet_load_suitable(slots, model, flash->map(flash->context, file, (size_t)count), count) == TREELET_OK) {
            *offset = offsets[slot];
            *sequence = sequences[slot];
            return 1;
        }
    }
    return 0;
}

treelet_status treelet_slots_active(treelet_slots *slots, treelet_model *model) {
    uint32_t offset, sequence;
    if (treelet_find_newest(slots, model, &offset, &sequence)) return TREELET_OK;
    memset(model, 0, sizeof *model);
    return TREELET_ERROR_NOT_A_MODEL;
}

treelet_status treelet_slots_begin(treelet_slots *slots) {
    treelet_model model;
    uint32_t active, sequence = 0;
    if (slots->slot_size == 0) return TREELET_ERROR_RANGE;
    slots->is_begun = 0;
    slots->spare = slots->start;
    if (treelet_find_newest(slots, &model, &active, &sequence) && active == slots->start) slots->spare += slots->slot_size;
    if (slots->flash->erase(slots->flash->context, slots->spare, slots->spare + slots->slot_size) != 0) return TREELET_ERROR_FLASH;
    slots->sequence = sequence < UINT32_MAX ? sequence + 1u : sequence;
    slots->length = 0;
    memset(slots->block, 0xff, TREELET_BLOCK);
    slots->is_begun = 1;
    return TREELET_OK;
}

/* Writes `block` as the block with this number in the spare slot. */
static treelet_status treelet_program(const treelet_slots *slots, uint32_t number) {
    const treelet_flash *flash = slots->flash;
    if (number >= slots->slot_size / TREELET_BLOCK) return TREELET_ERROR_TOO_LARGE;
    return flash->write(flash->context, slots->spare + number * TREELET_BLOCK, slots->block, TREELET_BLOCK) != 0 ? TREELET_ERROR_FLASH : TREELET_OK;
}

treelet_status treelet_slots_write(treelet_slots *slots, const void *piece, size_t count) {
    treelet_status status = slots->is_begun ? TREELET_OK : TREELET_ERROR_NOT_BEGUN;
    size_t index;
    for (index = 0; index < count && status == TREELET_OK; index++) {
        slots->block[slots->length % TREELET_BLOCK] = ((const uint8_t *)piece)[index];
        if (++slots->length % TREELET_BLOCK == 0) status = treelet_program(slots, slots->length / TREELET_BLOCK);
    }
    slots->is_begun = status == TREELET_OK;
    return status;
}

treelet_status treelet_slots_finish(treelet_slots *slots, treelet_approve *approve, void *context) {
    const treelet_flash *flash = slots->flash;
    uint32_t file = slots->spare + TREELET_BLOCK, length = slots->length;
    treelet_status status;
    treelet_model model;
    const uint8_t *bytes;
    int place;
    if (!slots->is_begun) return TREELET_ERROR_NOT_BEGUN;
    slots->is_begun = 0;
    if (length % TREELET_BLOCK && (status = treelet_program(slots, length / TREELET_BLOCK + 1u)) != TREELET_OK) return status;
    if (treelet_readable(flash, file, length) != length) return TREELET_ERROR_FLASH;
    bytes = flash->map(flash->context, file, (size_t)length);
    if ((status = treelet_load_suitable(slots, &model, bytes, length)) != TREELET_OK) return status;
    if (model.size != length) return TREELET_ERROR_TRAILING_BYTES;
    if (approve && !approve(context, &model, bytes)) return TREELET_ERROR_REFUSED;

    memset(slots->block, 0xff, TREELET_BLOCK);
    for (place = 0; place < 4; place++) {
        slots->block[place] = (uint8_t)(slots->sequence >> 8 * place);
        slots->block[place + 4] = (uint8_t)~slots->block[place];
    }
    return treelet_program(slots, 0);
}
