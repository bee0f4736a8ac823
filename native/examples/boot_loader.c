/* A secure-boot loader for one slot, which holds what `imgtool sign --pure` writes:
 *
 *     header | body | protected TLVs, if any | TLVs, with the signature of all that precedes them
 *
 * It streams the image through a small buffer, so read_slot could as well read external flash. Such
 * flash can change after the check: copy the image to trusted memory as it is hashed, and run that.
 * A product also needs rollback protection.
 *
 * Against glitches, it reads and checks the image twice. Until both checks have passed, the MPU
 * lets no code run in the slot: a skipped push can make any function return to an address that it
 * read from the image. The last steps compute with the verdict, so skipping its test gains nothing.
 */
#include "board.h"
#include "ed25519m4.h"

#define IMAGE_MAGIC 0x96f3b83du
enum { TLV_AREA_MAGIC = 0x6907, TLV_ED25519 = 0x24, CHUNK_SIZE = 256 };

/* Little-endian, as the core is. */
typedef struct {
    uint32_t magic, load_address;
    uint16_t header_size, protected_size;
    uint32_t body_size, flags, version[2], padding;
} image_header;

/* An area of TLVs opens with one of these too: its magic, and its size with this opening. */
typedef struct {
    uint16_t type, length;
} tlv;

extern const ed25519m4_prepared_key boot_key;
extern const uint8_t board_flash_start[];

/* Returns 0, and reads nothing, unless the range lies within the slot. */
static int read_slot(void *to, uint32_t offset, uint32_t length) {
    if (offset > SLOT_SIZE || length > SLOT_SIZE - offset) {
        return 0;
    }
    __builtin_memcpy(to, board_flash_start + SLOT_OFFSET + offset, length);
    return 1;
}

static int find_signature(uint8_t signature[64], uint32_t offset) {
    tlv area, entry;
    if (!read_slot(&area, offset, sizeof area) || area.type != TLV_AREA_MAGIC) {
        return 0;
    }
    uint32_t end = offset + area.length;
    for (offset += sizeof area; offset + sizeof entry <= end; offset += entry.length) {
        if (!read_slot(&entry, offset, sizeof entry)) {
            return 0;
        }
        offset += sizeof entry;
        if (entry.type == TLV_ED25519) {
            return entry.length == 64 && offset + 64 <= end && read_slot(signature, offset, 64);
        }
    }
    return 0;
}

static int is_signed(ed25519m4_verifier *verifier, const uint8_t signature[64],
                     const image_header *header, uint32_t size) {
    uint8_t chunk[CHUNK_SIZE];
    ed25519m4_verify_init(verifier, signature, boot_key.public_key);
    /* The header that is hashed is the copy whose fields were used. */
    ed25519m4_verify_update(verifier, (const uint8_t *)header, sizeof *header);
    for (uint32_t offset = sizeof *header; offset < size; offset += CHUNK_SIZE) {
        uint32_t length = size - offset < CHUNK_SIZE ? size - offset : CHUNK_SIZE;
        if (!read_slot(chunk, offset, length)) {
            return 0;
        }
        ed25519m4_verify_update(verifier, chunk, length);
    }
    return ed25519m4_verify_final_prepared(verifier, &boot_key) == 0;
}

/* One whole check, which returns null for an image that may run. Were it inlined, the compiler
 * could share work between the two checks, and one fault could spoil both. */
__attribute__((noinline)) static const char *reason_to_refuse(ed25519m4_verifier *verifier) {
    image_header header;
    uint8_t signature[64];
    if (!read_slot(&header, 0, sizeof header) || header.magic != IMAGE_MAGIC) {
        return "the slot holds no image";
    }
    if (header.flags) {
        return "the image is not plain code that runs in place";
    }
    /* The body opens with a stack pointer and an entry point, which must both be signed. */
    uint64_t size = (uint64_t)header.header_size + header.body_size + header.protected_size;
    if (header.header_size != HEADER_SIZE || header.body_size < 8 || size > SLOT_SIZE) {
        return "the header's lengths do not fit the slot";
    }
    if (!find_signature(signature, (uint32_t)size)) {
        return "no signature follows the image";
    }
    return is_signed(verifier, signature, &header, (uint32_t)size) ? NULL
                                                                   : "the signature is wrong";
}

/* The slot's size is a power of two, and its address is a multiple of that. */
static void forbid_running_the_slot(void) {
    enum { ENABLE = 1, DEFAULT_MAP_ELSEWHERE = 4 };
    const uintptr_t slot = (uintptr_t)board_flash_start + SLOT_OFFSET;
    MPU_REGION_NUMBER = 0;
#if __ARM_ARCH >= 8
    enum { NEVER_EXECUTE = 1, READ_ONLY = 3 << 1 };
    MPU_REGION_BASE = slot | READ_ONLY | NEVER_EXECUTE;
    MPU_REGION_ATTRIBUTES = (slot + SLOT_SIZE - 32) | ENABLE;
    BOARD_REGISTER(0xe000edc0) = 0xaa; /* the region's memory type: normal, and cached */
#else
    enum { NEVER_EXECUTE = 1 << 28, READ_ONLY = 6 << 24, CACHED = 1 << 17 };
    const uint32_t size = (__builtin_ctz(SLOT_SIZE) - 1) << 1;
    MPU_REGION_BASE = slot;
    MPU_REGION_ATTRIBUTES = NEVER_EXECUTE | READ_ONLY | CACHED | size | ENABLE;
#endif
    MPU_CONTROL = DEFAULT_MAP_ELSEWHERE | ENABLE;
    __asm__ volatile("dsb\n isb" : : : "memory");
}

static int refuse(const char *reason) {
    board_print("loader: refused, because ");
    board_print(reason);
    board_print("\n");
    return 1;
}

int board_main(void) {
    /* These start as zeros, because a reset may have left the last image's verdicts in the RAM. */
    volatile uint32_t verdict = 0;
    ed25519m4_verifier first = {0}, second = {0};
    forbid_running_the_slot();
    const char *reason = reason_to_refuse(&first);
    if (reason || (reason = reason_to_refuse(&second))) {
        return refuse(reason);
    }
    verdict = ed25519m4_verdict_protected(&first, &second).word;
    if (verdict != ED25519M4_VERIFIED) {
        return refuse("a fault struck the check");
    }
    board_print("loader: the signature is good\n");

    /* Should a glitch lead here, a verdict of 0 leaves the MPU on, and gives a far address. */
    MPU_CONTROL = (verdict ^ ED25519M4_VERIFIED) & 7;
    uintptr_t image = (uintptr_t)board_flash_start + SLOT_OFFSET + HEADER_SIZE;
    const uint32_t *vectors = (const uint32_t *)((image ^ ED25519M4_VERIFIED) ^ verdict);
    VECTOR_TABLE_OFFSET = (uintptr_t)vectors;
    __asm__ volatile("dsb\n isb\n msr msp, %0\n bx %1"
                     :
                     : "r"(vectors[0]), "r"(vectors[1])
                     : "memory");
    __builtin_unreachable();
}
