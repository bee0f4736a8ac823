/* A secure-boot loader for one slot, which holds what `imgtool sign --pure` writes:
 *
 *     header | body | protected TLVs, if any | TLVs, with the signature of all that precedes them
 *
 * It streams the image through a small buffer, so read_slot could as well read external flash. Such
 * flash can change after the check: copy the image to trusted memory as it is hashed, and run that.
 * A product also needs rollback protection.
 *
 * Against glitches, it reads and checks the image twice. A skipped push can also make any function
 * return to an address that it read from the image. So until both checks have passed, the MPU lets
 * code run only in the loader's own flash, which is all that precedes the slot. To forbid the slot
 * alone would not do: chips show their flash at a second address, and the RAM holds pieces of it.
 */
#include "board.h"
#include "ed25519m4.h"

#if __ARM_ARCH < 8 && SLOT_OFFSET & (SLOT_OFFSET - 1)
#error "SLOT_OFFSET is the size of the loader's region of the MPU, so it must be a power of two"
#endif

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

/* A call made before the MPU is on could return into the image, so these are never called. */
#define IN_LINE __attribute__((always_inline)) static inline

IN_LINE void set_region(uint32_t number, uint32_t base, uint32_t attributes) {
    MPU_REGION_NUMBER = number;
    MPU_REGION_BASE = base;
    MPU_REGION_ATTRIBUTES = attributes;
}

/* Leaves no region for the next user of the MPU to trip over. */
IN_LINE void switch_off_the_mpu(void) {
    MPU_CONTROL = 0;
    for (uint32_t number = MPU_TYPE >> 8 & 0xff; number--;) {
        set_region(number, 0, 0);
    }
}

/* Without an MPU, code can run below 0x40000000, and from 0x60000000 to 0x9fffffff. The regions
 * cover just that, so peripherals stay as they were. Data can be used anywhere, as before. */
IN_LINE void allow_code_only_in_the_loader(void) {
    enum { ENABLE = 1, IN_FAULT_HANDLERS_TOO = 2, DEFAULT_MAP_ELSEWHERE = 4 };
    const uint32_t loader = (uintptr_t)board_flash_start;
    switch_off_the_mpu();
#if __ARM_ARCH >= 8
    /* A region is given by its first and its last 32 bytes, and may not overlap another. */
    enum { WRITABLE_DATA = 1 << 1 | 1, READ_ONLY_CODE = 3 << 1 };
    MPU_MEMORY_TYPES = 0xaa; /* normal, and cached */
    set_region(0, loader | READ_ONLY_CODE, (loader + SLOT_OFFSET - 32) | ENABLE);
    set_region(1, (loader + SLOT_OFFSET) | WRITABLE_DATA, (0x40000000 - 32) | ENABLE);
    set_region(2, 0x60000000 | WRITABLE_DATA, (0xa0000000 - 32) | ENABLE);
    /* The compiler takes it that no symbol is at 0, but a board's flash may be. */
    const volatile uint32_t bytes_below = loader;
    set_region(3, WRITABLE_DATA, (bytes_below - 32) | (bytes_below ? ENABLE : 0));
#else
    /* A region has 2^n bytes, less any of its eighths. Where two overlap, the later one counts. */
    enum { WRITABLE_DATA = 1 << 28 | 3 << 24, READ_ONLY_CODE = 6 << 24, CACHED = 1 << 17 };
    enum { ALL_MEMORY = 31 << 1, BUT_PERIPHERALS = (1 << 2 | 1 << 5 | 1 << 6 | 1 << 7) << 8 };
    const uint32_t size = (__builtin_ctz(SLOT_OFFSET) - 1) << 1;
    set_region(0, 0, WRITABLE_DATA | CACHED | ALL_MEMORY | BUT_PERIPHERALS | ENABLE);
    set_region(1, loader, READ_ONLY_CODE | CACHED | size | ENABLE);
#endif
    MPU_CONTROL = DEFAULT_MAP_ELSEWHERE | IN_FAULT_HANDLERS_TOO | ENABLE;
    __asm__ volatile("dsb\n isb" : : : "memory");
}

/* It is not on the stack, where a wrong sp would find a word of the image in its place. */
static volatile uint32_t verdict;

/* The MPU goes off just before this call. A glitch that lands before that point still meets the
 * test here, and one that lands after it leaves the MPU on. */
__attribute__((noinline, noreturn)) static void start_the_image(void) {
    while (verdict != ED25519M4_VERIFIED) {
    }
    const uint32_t *vectors =
        (const uint32_t *)((uintptr_t)board_flash_start + SLOT_OFFSET + HEADER_SIZE);
    VECTOR_TABLE_OFFSET = (uintptr_t)vectors;
    __asm__ volatile("dsb\n isb\n msr msp, %0\n bx %1"
                     :
                     : "r"(vectors[0]), "r"(vectors[1])
                     : "memory");
    __builtin_unreachable();
}

__attribute__((noreturn)) static void refuse(const char *reason) {
    board_print("loader: refused, because ");
    board_print(reason);
    board_print("\n");
    board_exit(1);
}

int board_main(void) {
    allow_code_only_in_the_loader();
    /* These start as zeros, because a reset may have left the last image's verdicts in the RAM. */
    ed25519m4_verifier first = {0}, second = {0};
    const char *reason = reason_to_refuse(&first);
    if (reason || (reason = reason_to_refuse(&second))) {
        refuse(reason);
    }
    verdict = ed25519m4_verdict_protected(&first, &second).word;
    if (verdict != ED25519M4_VERIFIED) {
        refuse("a fault struck the check");
    }
    board_print("loader: the signature is good\n");
    switch_off_the_mpu();
    start_the_image();
}
