/* The C runtime's statuses, spelled as Rust spells its errors. */
#include "treelet.h"

static const char *status_name(treelet_status status) {
    switch (status) {
    case TREELET_OK: return "Ok";
    case TREELET_WAITING: return "Waiting";
    case TREELET_ERROR_NOT_A_MODEL: return "NotAModel";
    case TREELET_ERROR_VERSION: return "Version";
    case TREELET_ERROR_TRUNCATED: return "Truncated";
    case TREELET_ERROR_TRAILING_BYTES: return "TrailingBytes";
    case TREELET_ERROR_CHECKSUM: return "Checksum";
    case TREELET_ERROR_SECTION: return "Section";
    case TREELET_ERROR_MALFORMED: return "Malformed";
    case TREELET_ERROR_UNSUPPORTED: return "Unsupported";
    case TREELET_ERROR_INPUT_TYPE: return "InputType";
    case TREELET_ERROR_INPUT_COUNT: return "InputCount";
    case TREELET_ERROR_NO_PROBABILITIES: return "NoProbabilities";
    case TREELET_ERROR_OUTPUT_COUNT: return "OutputCount";
    case TREELET_ERROR_NO_VALUE: return "NoValue";
    case TREELET_ERROR_WINDOW: return "Window";
    case TREELET_ERROR_FINGERPRINT: return "Fingerprint";
    case TREELET_ERROR_RANGE: return "Range";
    case TREELET_ERROR_FLASH: return "Flash";
    case TREELET_ERROR_NOT_BEGUN: return "NotBegun";
    case TREELET_ERROR_TOO_LARGE: return "TooLarge";
    case TREELET_ERROR_REFUSED: return "Refused";
    case TREELET_ERROR_WRONG_CALL: return "WrongCall";
    }
    return "";
}
