/* Two slots of flash: the device runs the model in one while an update arrives in the other.
 *
 *     slot:  sequence (32 bits)  ~sequence (32 bits)  padding to 32 bytes  model file ...
 *
 * The sequence number is written last, once the model has passed every check, and the valid slot
 * with the higher number is the active one. So a power cut leaves the old model in force, or the
 * whole new one. The bytes in flash are the same as the Rust runtime's. Compile treelet_update.c. */
#ifndef TREELET_UPDATE_H
#define TREELET_UPDATE_H

#include "treelet.h"

/* Flash is read and written in aligned blocks of this many bytes. Its write size must divide it. */
#define TREELET_BLOCK 32

#ifdef __cplusplus
extern "C" {
#endif

/* A flash driver. Offsets count from the start of the flash. Each callback gives 0 for success. */
typedef struct treelet_flash {
    /* Passed to each callback. */
    void *context;
    /* On flash with ECC, this must fail, and not raise a fault, for a word that cannot be corrected. */
    int (*read)(void *context, uint32_t offset, uint8_t *bytes, size_t count);
    int (*write)(void *context, uint32_t offset, const uint8_t *bytes, size_t count);
    int (*erase)(void *context, uint32_t start, uint32_t end);
    /* Where the processor sees these bytes. It is asked only for bytes that `read` has just read. */
    const uint8_t *(*map)(void *context, uint32_t offset, size_t count);
    uint32_t capacity, erase_size;
} treelet_flash;

/* Its fields are private. */
typedef struct treelet_slots {
    const treelet_flash *flash;
    uint32_t start, slot_size, fingerprint;
    /* The update under way: its slot's offset, its number, and how many bytes have come. */
    uint32_t spare, sequence, length;
    /* The bytes since the last whole block. They follow a word, so they are aligned as one. */
    uint8_t block[TREELET_BLOCK];
    uint8_t needs_probabilities, is_begun;
} treelet_slots;

/* Makes two slots of the offsets from `start` up to `end`, and never touches any other. Both must be
 * multiples of the erase size. Only models with this fingerprint are taken. `flash` must stay alive. */
treelet_status treelet_slots_init(treelet_slots *slots, const treelet_flash *flash, uint32_t start, uint32_t end, uint32_t fingerprint);

/* Takes only models that have probabilities. The fingerprint does not say whether one does. */
void treelet_slots_require_probabilities(treelet_slots *slots);

/* Loads the newest valid model, or gives TREELET_ERROR_NOT_A_MODEL if there is none. It can run while
 * an update arrives. Load the new one after that, because the next update erases the old one. */
treelet_status treelet_slots_active(treelet_slots *slots, treelet_model *model);

/* Erases the spare slot, and drops any update under way. */
treelet_status treelet_slots_begin(treelet_slots *slots);

/* Appends a piece of the model file, of any length. An error ends the update. */
treelet_status treelet_slots_write(treelet_slots *slots, const void *piece, size_t count);

/* Gives 0 to refuse a model. `bytes` is its file in flash, of `model->size` bytes. A checksum is no
 * signature: if anyone could send the device a model, verify a signature of the bytes here. */
typedef int treelet_approve(void *context, const treelet_model *model, const uint8_t *bytes);

/* Checks the checksum, the structure and the fingerprint of what now lies in flash, asks `approve`
 * unless that is NULL, and only then switches to the new model. */
treelet_status treelet_slots_finish(treelet_slots *slots, treelet_approve *approve, void *context);

#ifdef __cplusplus
}
#endif

#endif
