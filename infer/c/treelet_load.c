/* Reads a model file's fields, and checks its checksum. treelet's docs/format.md describes the file. */
#include "treelet_check.h"

#define TREELET_VERSION 2
/* The CRC-32 of any bytes that end with their own CRC-32. */
#define TREELET_RESIDUE UINT32_C(0x2144df1c)

/* A place in a file. Past the end it reads zeros, so one check after all the fields is enough. */
typedef struct treelet_reader {
    const uint8_t *at;
    size_t left;
    int is_truncated;
} treelet_reader;

/* Takes `count` bytes, and gives where they start. */
static const uint8_t *treelet_take(treelet_reader *reader, uint32_t count) {
    const uint8_t *start = reader->at;
    if (count > reader->left) {
        count = (uint32_t)reader->left;
        reader->is_truncated = 1;
    }
    reader->at += count;
    reader->left -= (size_t)count;
    return start;
}

static uint8_t treelet_take_byte(treelet_reader *reader) {
    if (reader->left == 0) {
        reader->is_truncated = 1;
        return 0;
    }
    reader->left--;
    return TREELET_BYTE(reader->at++);
}

/* Groups of seven bits, lowest first. The top bit of a byte says that another follows. */
static uint32_t treelet_take_varint(treelet_reader *reader) {
    uint32_t number = 0, byte;
    unsigned shift = 0;
    do {
        byte = treelet_take_byte(reader);
        number |= (byte & 0x7fu) << shift;
    } while (byte > 0x7fu && (shift += 7) < 32);
    return number;
}

/* The fields after the fingerprint, in the file's order. Each has its offset in treelet_model, and
 * its kind. The kind of a one-byte field is the largest value that it may have. */
enum { TREELET_VARINT = 253, TREELET_TABLE = 254, TREELET_ANY_BYTE = 255 };
#define TREELET_FIELD(name, kind) offsetof(treelet_model, name), kind
static const uint8_t treelet_fields[] TREELET_FLASH = {
    TREELET_FIELD(input_type, TREELET_I32),
    TREELET_FIELD(link, TREELET_LINK_FLOAT),
    TREELET_FIELD(leaf_kind, TREELET_SPARSE),
    TREELET_FIELD(has_probabilities, 1),
    TREELET_FIELD(exponent, TREELET_ANY_BYTE),
    TREELET_FIELD(test_width, 4),
    TREELET_FIELD(operand_width, 4),
    TREELET_FIELD(child_width, 4),
    TREELET_FIELD(shared_width, 4),
    TREELET_FIELD(score_width, 4),
    TREELET_FIELD(inputs, TREELET_VARINT),
    TREELET_FIELD(classes, TREELET_VARINT),
    TREELET_FIELD(trees, TREELET_VARINT),
    TREELET_FIELD(span, TREELET_VARINT),
    TREELET_FIELD(zero, TREELET_VARINT),
    TREELET_FIELD(margin_step, TREELET_VARINT),
    TREELET_FIELD(max_steps, TREELET_VARINT),
    TREELET_FIELD(nodes, TREELET_TABLE),
    TREELET_FIELD(roots, TREELET_TABLE),
    TREELET_FIELD(thresholds, TREELET_TABLE),
    TREELET_FIELD(side, TREELET_TABLE),
    TREELET_FIELD(scales, TREELET_TABLE),
    TREELET_FIELD(leaves, TREELET_TABLE),
    TREELET_FIELD(bias, TREELET_TABLE),
    TREELET_FIELD(has_window, 1),
    TREELET_FIELD(sample_type, TREELET_I32),
    TREELET_FIELD(channels, TREELET_ANY_BYTE),
    TREELET_FIELD(vote, TREELET_MAX_VOTE),
    TREELET_FIELD(window_length, TREELET_VARINT),
    TREELET_FIELD(hop, TREELET_VARINT),
    TREELET_FIELD(features, TREELET_TABLE),
};

/* Reads those fields, and puts each table's length in `sizes`. Says whether all are in range. */
static int treelet_take_fields(treelet_reader *reader, treelet_model *m, size_t *sizes) {
    const uint8_t *field, *end = treelet_fields + sizeof treelet_fields;
    int in_range = 1;
    for (field = treelet_fields; field != end; field += 2) {
        void *place = (uint8_t *)m + TREELET_BYTE(field);
        uint8_t kind = TREELET_BYTE(field + 1);
        if (kind == TREELET_VARINT) {
            *(uint32_t *)place = treelet_take_varint(reader);
        } else if (kind == TREELET_TABLE) {
            uint32_t size = treelet_take_varint(reader);
            *(const uint8_t **)place = treelet_take(reader, size);
            *sizes++ = (size_t)size;
        } else {
            uint8_t byte = *(uint8_t *)place = treelet_take_byte(reader);
            if (byte > kind) in_range = 0;
            if (place == &m->has_window && byte == 0) break;
        }
    }
    return in_range;
}

/* CRC-32 as in zlib, four bits at a time. */
static uint32_t treelet_checksum(const uint8_t *at, const uint8_t *end) {
    static const uint32_t table[16] TREELET_FLASH = {
        0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
        0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c, 0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c,
    };
    uint32_t crc = UINT32_MAX;
    do {
        crc ^= TREELET_BYTE(at);
        crc = crc >> 4 ^ TREELET_WORD_AT(table + (crc & 15u));
        crc = crc >> 4 ^ TREELET_WORD_AT(table + (crc & 15u));
    } while (++at != end);
    return ~crc;
}

static treelet_status treelet_open(treelet_model *m, const uint8_t *bytes, size_t size) {
    treelet_reader reader = {bytes, size, 0};
    size_t sizes[TREELET_TABLES];
    uint32_t version, sections, nodes;
    int in_range, has_unknown_section = 0;
    if (size < 4 || treelet_read(bytes, 3) != UINT32_C(0x544c54)) return TREELET_ERROR_NOT_A_MODEL;
    version = TREELET_BYTE(bytes + 3);
    if (version - 1u >= TREELET_VERSION) return TREELET_ERROR_VERSION;

    /* The fingerprint follows those four bytes. */
    treelet_take(&reader, 8);
    in_range = treelet_take_fields(&reader, m, sizes);
    /* The names are for the host. */
    treelet_take(&reader, treelet_take_varint(&reader));
    sizes[TREELET_MARKERS] = 0;
    m->sections = reader.at;
    for (sections = version > 1 ? treelet_take_varint(&reader) : 0u; sections > 0 && !reader.is_truncated; sections--) {
        uint32_t number = treelet_take_varint(&reader), length = treelet_take_varint(&reader);
        const uint8_t *contents = treelet_take(&reader, length);
        if (number > 2) {
            if (number > 4) has_unknown_section = 1;
            m->kind |= (uint8_t)(number - 2u);
            continue;
        }
        if (number == 0) m->markers = contents;
        else *(number == 1 ? &m->slopes : &m->plan) = length ? contents : NULL;
        sizes[TREELET_MARKERS + number] = (size_t)length;
    }
    treelet_take(&reader, 4);
    if (reader.is_truncated) return TREELET_ERROR_TRUNCATED;
    if (treelet_checksum(bytes, reader.at) != TREELET_RESIDUE) return TREELET_ERROR_CHECKSUM;
    if (has_unknown_section) return TREELET_ERROR_SECTION;
    m->size = size - reader.left;
    m->fingerprint = treelet_read(bytes + 4, 4);

    /* The table of nodes starts with their count. */
    reader.at = m->nodes;
    reader.left = sizes[TREELET_NODES];
    nodes = treelet_take_varint(&reader);
    m->nodes = reader.at;
    sizes[TREELET_NODES] = reader.left;
    return in_range ? treelet_check(m, sizes, nodes) : TREELET_ERROR_MALFORMED;
}

treelet_status treelet_load_prefix(treelet_model *model, const void *bytes, size_t size) {
    treelet_status status;
    size_t at = sizeof *model;
    /* Through a volatile pointer, since the compiler would otherwise link the library's large memset. */
    do ((volatile uint8_t *)model)[--at] = 0;
    while (at > 0);
    status = treelet_open(model, (const uint8_t *)bytes, size);
    model->is_loaded = status == TREELET_OK;
    return status;
}

treelet_status treelet_load(treelet_model *model, const void *bytes, size_t size) {
    treelet_status status = treelet_load_prefix(model, bytes, size);
    if (status != TREELET_OK || model->size == size) return status;
    model->is_loaded = 0;
    return TREELET_ERROR_TRAILING_BYTES;
}
