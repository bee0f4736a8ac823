#include "injector.h"

#include <string.h>
#include <unicorn/unicorn.h>

/* The runner compares its state at each visit to a checkpoint's address, so loops get none. */
enum { MOST_VISITS_OF_CHECKPOINT = 32, BYTES_BETWEEN_CHECKPOINTS = 400 };
enum { FIRST_FPU_WORD = 16 };

/* All addresses outside the code share one site, which never has a fault or a checkpoint. */
static struct site *site_at(struct injector *self, uint32_t address) {
    return &self->sites[halfword_at(&self->code, address)];
}

static uint32_t read_register(void *engine, int name) {
    uint32_t value = 0;
    if (name) {
        uc_reg_read(engine, name, &value);
    }
    return value;
}

static int core_register(int index) {
    static const int after_r12[] = {UC_ARM_REG_SP, UC_ARM_REG_LR, UC_ARM_REG_CPSR};
    if (index >= FIRST_FPU_WORD) {
        return UC_ARM_REG_S0 + index - FIRST_FPU_WORD;
    }
    return index <= 12 ? UC_ARM_REG_R0 + index : after_r12[index - 13];
}

static uint32_t core_word(void *engine, int index) {
    return read_register(engine, core_register(index));
}

static void write_if_then(void *engine, uint32_t state) {
    uint32_t status = read_register(engine, UC_ARM_REG_CPSR) & ~(uint32_t)0x0600fc00;
    status |= (state & 3) << 25 | (state & 0xfc) << 8;
    uc_reg_write(engine, UC_ARM_REG_CPSR, &status);
}

static uint8_t *state_of(const struct injector *self, const void *engine) {
    return engine == self->scout ? self->scout_state : self->runner_state;
}

/* ---- The control registers ----
 * They are plain memory, but for the MPU's. Of that, only the right to run code is simulated. */

#define CONTROL_PAGE 0xe000ec00u
enum { PAGE_BYTES = 0x400, REGIONS = 8 };
/* Offsets in the page. The region that MPU_NUMBER chooses shows its two words at MPU_REGION. */
enum { MPU_TYPE = 0x190, MPU_CONTROL = 0x194, MPU_NUMBER = 0x198, MPU_REGION = 0x19c };

struct region {
    uint32_t base, extent; /* MPU_RBAR, and MPU_RASR or on Armv8-M MPU_RLAR */
};

struct controls {
    uint8_t page[PAGE_BYTES];
    struct region regions[REGIONS];
};
_Static_assert(STATE_BYTES == RAM_BYTES + sizeof(struct controls), "they follow the RAM");

static struct controls *controls_of(const struct injector *self, const void *engine) {
    return (struct controls *)(state_of(self, engine) + RAM_BYTES);
}

static uint8_t *control_byte(struct controls *controls, uint64_t offset) {
    uint8_t *chosen = (uint8_t *)&controls->regions[controls->page[MPU_NUMBER] % REGIONS];
    const uint64_t within = offset - MPU_REGION;
    return within < sizeof(struct region) ? chosen + within : &controls->page[offset % PAGE_BYTES];
}

static uint64_t read_control(uc_engine *engine, uint64_t offset, unsigned size, void *context) {
    const struct injector *self = context;
    if (offset == MPU_TYPE) {
        return self->mpu == MPU_NONE ? 0 : REGIONS << 8;
    }
    uint64_t value = 0;
    while (size--) {
        value = value << 8 | *control_byte(controls_of(self, engine), offset + size);
    }
    return value;
}

static void write_control(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value,
                          void *context) {
    enum { BASE_HAS_NUMBER = 1 << 4 };
    const struct injector *self = context;
    struct controls *controls = controls_of(self, engine);
    if (self->mpu == MPU_V7 && offset == MPU_REGION && value & BASE_HAS_NUMBER) {
        controls->page[MPU_NUMBER] = value & 15;
        value &= ~(uint64_t)BASE_HAS_NUMBER;
    }
    for (; size--; value >>= 8) {
        *control_byte(controls, offset++) = (uint8_t)value;
    }
}

void injector_map_controls(struct injector *self, void *engine) {
    uc_mmio_map(engine, CONTROL_PAGE, PAGE_BYTES, read_control, self, write_control, self);
}

static int covers(uint32_t mpu, struct region region, uint32_t address) {
    if (!(region.extent & 1)) {
        return 0;
    }
    if (mpu == MPU_V8) {
        return address >> 5 >= region.base >> 5 && address >> 5 <= region.extent >> 5;
    }
    /* It has 2^bits bytes. From 256 bytes on, each eighth of it can be left out. */
    const uint32_t bits = (region.extent >> 1 & 31) + 1;
    const int is_left_out = bits >= 8 && region.extent >> (8 + (address >> (bits - 3) & 7)) & 1;
    return !((uint64_t)(address ^ region.base) >> bits) && !is_left_out;
}

/* Whether the core would run an instruction that it has just jumped to. */
static int can_run(const struct injector *self, void *engine, uint32_t address) {
    enum { THUMB = 1 << 5, ENABLE = 1, DEFAULT_MAP_ELSEWHERE = 4 };
    const struct controls *controls = controls_of(self, engine);
    if (!(read_register(engine, UC_ARM_REG_CPSR) & THUMB)) {
        return 0; /* the jump was to an even address */
    }
    if (self->mpu == MPU_NONE || !(controls->page[MPU_CONTROL] & ENABLE)) {
        return 1;
    }
    /* Where regions overlap, the last counts on Armv7-M, and Armv8-M allows nothing. */
    int is_allowed = controls->page[MPU_CONTROL] & DEFAULT_MAP_ELSEWHERE, matches = 0;
    for (const struct region *x = controls->regions; x != controls->regions + REGIONS; x++) {
        if (covers(self->mpu, *x, address)) {
            is_allowed =
                self->mpu == MPU_V8 ? !matches++ && !(x->base & 1) : !(x->extent >> 28 & 1);
        }
    }
    return is_allowed;
}

/* ---- Checkpoints ---- */

static void take_checkpoint(struct injector *self, uint32_t address) {
    struct checkpoint *checkpoint = &self->checkpoints[self->checkpoint_count++];
    checkpoint->previous = site_at(self, address)->checkpoint;
    site_at(self, address)->checkpoint = self->checkpoint_count;
    for (int i = 0; i < self->core_words; i++) {
        checkpoint->core[i] = core_word(self->scout, i);
    }
    memcpy(checkpoint->state, self->scout_state, STATE_BYTES);
    memset(checkpoint->is_live, 0, RAM_BYTES);
    memset(checkpoint->is_live + RAM_BYTES, 0xff, STATE_BYTES - RAM_BYTES);
    self->checkpoint_bytes = self->scout_bytes;
}

/* A byte that is read was live at every checkpoint since it was last used. */
static void touch(struct injector *self, uint32_t address, uint32_t size, int is_store) {
    for (uint32_t at = address - self->ram; size && at < RAM_BYTES; at++, size--) {
        for (uint32_t i = self->last_touch[at]; !is_store && i < self->checkpoint_count; i++) {
            self->checkpoints[i].is_live[at] = 0xff;
        }
        self->last_touch[at] = (uint16_t)self->checkpoint_count;
    }
}

static uint32_t transfer_address(void *engine, const struct transfer *transfer) {
    return read_register(engine, transfer->base) + (uint32_t)transfer->offset +
           (read_register(engine, transfer->index) << transfer->shift);
}

static void record(struct injector *self, uint32_t address, uint32_t if_then) {
    const struct site *site = site_at(self, address);
    /* After a jump, the runner too starts a block. */
    if (address != self->following && !if_then && self->checkpoint_count < MOST_CHECKPOINTS &&
        site->total_visits <= MOST_VISITS_OF_CHECKPOINT &&
        self->scout_bytes - self->checkpoint_bytes >= BYTES_BETWEEN_CHECKPOINTS) {
        take_checkpoint(self, address);
    }
    if (site->transfer.size) {
        const struct transfer *transfer = &site->transfer;
        touch(self, transfer_address(self->scout, transfer), transfer->size, transfer->is_store);
    }
}

/* From the top down, as most differences are on the stack. */
static int has_same_live_bytes(const struct checkpoint *checkpoint, const uint8_t *state) {
    enum { STRIDE = 208 };
    _Static_assert(STATE_BYTES % STRIDE == 0 && STRIDE % 16 == 0, "whole strides of whole vectors");
    uint8_t difference = 0;
    for (long at = STATE_BYTES - STRIDE; at >= 0 && !difference; at -= STRIDE) {
        for (long i = 0; i < STRIDE; i++) {
            difference |= (checkpoint->state[at + i] ^ state[at + i]) & checkpoint->is_live[at + i];
        }
    }
    return !difference;
}

static int has_rejoined(struct injector *self, uint32_t address) {
    uint32_t core[CORE_WORDS];
    int known = 0; /* registers are read as they are needed, since most comparisons end early */
    for (uint32_t number = site_at(self, address)->checkpoint; number;) {
        const struct checkpoint *checkpoint = &self->checkpoints[number - 1];
        int same = 0;
        for (; same < self->core_words; same++) {
            if (same == known) {
                core[known++] = core_word(self->runner, same);
            }
            if (core[same] != checkpoint->core[same]) {
                break;
            }
        }
        if (same == self->core_words && has_same_live_bytes(checkpoint, self->runner_state)) {
            return 1;
        }
        number = checkpoint->previous;
    }
    return 0;
}

/* ---- The runner ---- */

/* For an address in the flash's alias, the flash's own. */
static uint32_t unaliased(const struct injector *self, uint32_t address) {
    return address < self->flash.size ? address + self->flash.start : address;
}

/* Ends the run of either core if it has come to an end, and returns whether it has. */
static int has_ended(struct injector *self, void *engine, uint32_t address, uint64_t bytes,
                     struct outcome *outcome) {
    if (address == self->return_address) {
        outcome->ending = ENDING_CHANGED;
        outcome->status = read_register(engine, UC_ARM_REG_R0);
    } else if (span_holds(self->slot, unaliased(self, address))) {
        outcome->ending = can_run(self, engine, address) ? ENDING_ENTERED : ENDING_CRASHED;
    } else if (bytes > self->most_bytes) {
        outcome->ending = ENDING_HUNG;
    } else {
        return 0;
    }
    uc_emu_stop(engine);
    return 1;
}

void injector_on_block(void *engine, uint64_t address, uint32_t size, struct injector *self) {
    /* The first block may start within an IT block, which no checkpoint does. */
    const int is_first = !self->runner_bytes;
    const int is_alias = address < self->flash.size;
    const struct site *site = site_at(self, unaliased(self, (uint32_t)address));
    self->runner_bytes += size;
    self->running->has_strayed |= site->owner == OWNER_CALLER && !self->is_in_caller;
    self->is_in_caller = site->owner != OWNER_LIBRARY;
    if (site->is_neon || (is_alias && !can_run(self, engine, (uint32_t)address))) {
        uc_emu_stop(engine);
        return;
    }
    if (self->running->ending != ENDING_CRASHED) {
        /* Within an IT block, Unicorn takes no notice of the first request. */
        uc_emu_stop(engine);
    } else if (!has_ended(self, engine, (uint32_t)address, self->runner_bytes, self->running) &&
               self->stops_early && !is_first && !is_alias && site->checkpoint &&
               has_rejoined(self, (uint32_t)address)) {
        self->running->ending = ENDING_SAME;
        uc_emu_stop(engine);
    }
}

_Bool injector_on_new_page(void *engine, uint64_t address, int access, void *entry,
                           struct injector *self) {
    const int is_ram = (uint32_t)address - self->ram < RAM_BYTES;
    if (is_ram && access == UC_MEM_FETCH) {
        /* A boot loader's RAM holds pieces of the image, so any code there may be the image's.
         * `address` is that of the page. */
        if (self->slot.size && can_run(self, engine, read_register(engine, UC_ARM_REG_PC))) {
            (engine == self->scout ? &self->scouted : self->running)->ending = ENDING_ENTERED;
        }
        return 0;
    }
    *(uc_tlb_entry *)entry =
        (uc_tlb_entry){address, is_ram ? UC_PROT_READ | UC_PROT_WRITE : UC_PROT_ALL};
    return 1;
}

static void start_runner(struct injector *self, uint32_t entry, struct outcome *outcome) {
    /* A run that no hook ends has met an exception, or gone to sleep. */
    outcome->ending = ENDING_CRASHED;
    self->running = outcome;
    self->runner_bytes = 0;
    self->is_in_caller = 0;
    uc_emu_start(self->runner, entry | 1, 0, 0, 0);
}

/* Changes a result in the runner. Returns 0 if the fault leaves it as it was. */
static int change_result(struct injector *self, const struct fault *fault) {
    uint32_t before = 0, after;
    if (fault->kind == FAULT_REGISTER) {
        before = read_register(self->runner, (int)fault->which);
        after = (before & fault->keep) ^ fault->flip;
        uc_reg_write(self->runner, (int)fault->which, &after);
        return after != before;
    }
    const uint32_t stored = site_at(self, fault->address)->transfer.size;
    const uint32_t address = self->pending_store + 4 * fault->which, size = stored < 4 ? stored : 4;
    uint8_t bytes[4];
    uc_mem_read(self->runner, address, bytes, size);
    for (uint32_t i = 0; i < size; i++) {
        const uint8_t old = bytes[i];
        bytes[i] = (uint8_t)((old & fault->keep >> 8 * i) ^ fault->flip >> 8 * i);
        before |= old ^ bytes[i];
    }
    uc_mem_write(self->runner, address, bytes, size);
    return before != 0;
}

/* The scout is about to run `address`: the first instruction to skip, or the one after a result. */
static void run_fault(struct injector *self, uint32_t index, uint32_t address, uint32_t if_then) {
    const struct fault *fault = &self->faults[index];
    struct outcome *outcome = &self->outcomes[index];
    self->faults_left--;
    uc_context_restore(self->runner, self->clean_runner);
    for (int i = 0; i < self->core_words; i++) {
        const uint32_t value = core_word(self->scout, i);
        uc_reg_write(self->runner, core_register(i), &value);
    }
    memcpy(self->runner_state, self->scout_state, STATE_BYTES);
    if (fault->kind == FAULT_SKIP) {
        address = fault->which;
        if_then = fault->keep;
    } else if (!change_result(self, fault)) {
        outcome->ending = ENDING_SAME;
        return;
    }
    write_if_then(self->runner, if_then);

    start_runner(self, address, outcome);
    if (outcome->ending == ENDING_CHANGED) {
        const uint32_t size = self->variable_bytes;
        if (self->fault_free.ending == ENDING_CHANGED &&
            outcome->status == self->fault_free.status &&
            !memcmp(self->runner_state, self->fault_free_variables, size)) {
            outcome->ending = ENDING_SAME;
        } else {
            memcpy(self->variables + (size_t)index * size, self->runner_state, size);
        }
    }
}

/* ---- The scout ---- */

static void run_due_faults(struct injector *self, uint32_t address, uint32_t if_then) {
    struct site *site = site_at(self, address);
    uint32_t index = site->next_fault - 1;
    self->pending_first = index;
    for (; index < self->fault_count && self->faults[index].address == address &&
           self->faults[index].visit == site->visits;
         index++) {
        if (self->faults[index].kind == FAULT_SKIP) {
            run_fault(self, index, address, if_then);
        } else {
            self->pending_store = transfer_address(self->scout, &site->transfer);
        }
    }
    self->pending_end = index;
    site->next_fault = index + 1;
}

void injector_on_instruction(void *engine, uint64_t wide_address, uint32_t size,
                             struct injector *self) {
    const uint32_t address = (uint32_t)wide_address;
    struct site *site = site_at(self, address);
    const uint32_t if_then = site->it_state;
    /* The last instruction has its result by now. */
    for (; self->pending_first < self->pending_end; self->pending_first++) {
        if (self->faults[self->pending_first].kind != FAULT_SKIP) {
            run_fault(self, self->pending_first, address, if_then);
        }
    }
    self->scout_bytes += size;
    if (self->fault_count && !self->faults_left) {
        uc_emu_stop(engine);
    } else if (!has_ended(self, engine, address, self->scout_bytes, &self->scouted) &&
               site != self->sites + self->code.halfwords) {
        site->visits++;
        if (self->is_recording) {
            record(self, address, if_then);
        } else if (site->next_fault) {
            run_due_faults(self, address, if_then);
        }
        self->following = address + size;
    }
}

static void run_scout(struct injector *self, uint32_t entry) {
    self->scouted.ending = ENDING_CRASHED;
    self->scout_bytes = self->checkpoint_bytes = 0;
    self->pending_first = self->pending_end = 0;
    self->faults_left = self->fault_count;
    for (uint32_t i = 0; i < self->code.halfwords; i++) {
        self->sites[i].visits = self->sites[i].next_fault = 0;
    }
    for (uint32_t number = self->fault_count; number; number--) {
        site_at(self, self->faults[number - 1].address)->next_fault = number;
    }
    uc_emu_start(self->scout, entry | 1, 0, 0, 0);
}

void injector_survey(struct injector *self, uint32_t entry) {
    self->fault_count = self->checkpoint_count = 0;
    run_scout(self, entry);
    self->fault_free = self->scouted;
    memcpy(self->fault_free_variables, self->scout_state, self->variable_bytes);
    for (uint32_t i = 0; i < self->code.halfwords; i++) {
        self->sites[i].total_visits = self->sites[i].visits;
        self->sites[i].checkpoint = 0;
    }
}

void injector_record(struct injector *self, uint32_t entry) {
    memset(self->last_touch, 0, sizeof self->last_touch);
    self->is_recording = 1;
    run_scout(self, entry);
    self->is_recording = 0;
    touch(self, self->ram, self->variable_bytes, 0); /* the judges read them all */
}

void injector_inject(struct injector *self, uint32_t entry) {
    run_scout(self, entry);
}
