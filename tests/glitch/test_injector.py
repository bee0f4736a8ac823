"""The injector on tiny programs, where the outcome of each fault can be worked out by hand."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import pytest
from support import only_in_long_run

from ed25519m4.build import Build
from ed25519m4.build.cpus import BOARDS
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.checks.glitch import plans
from ed25519m4.checks.glitch.campaign import Campaign, glitch
from ed25519m4.checks.glitch.faults import KINDS, Fault, Site, Way, ways_at
from ed25519m4.checks.glitch.rig import LOADER, RAM, SLOT, Ending, Program, Rig, Step
from ed25519m4.checks.glitch.subject import Subject
from ed25519m4.cli import main
from ed25519m4.errors import EmulationError, Error

CRASHED, HUNG, ENTERED, NOT_DUE = Ending.CRASHED, Ending.HUNG, Ending.ENTERED, Ending.NOT_DUE
ONES = 0xFFFF_FFFF


class Tiny:
    """A function with 16 bytes of variables, loaded in a rig. Its labels name the faults."""

    def __init__(self, body, cpu="cortex-m4"):
        source = f".syntax unified\n.thumb\n.global main\n.thumb_func\nmain:\n{body}\n udf #0\n"
        toolchain = cross_toolchain("gcc", cpu, use_fpu=cpu == "cortex-m4")
        self.image = Firmware(toolchain, {"tiny.S": source.encode()}, []).link(["main"])
        code = tuple(self.image.regions), self.image.it_states, self.image.symbols["main"]
        self.rig = Rig(Program(cpu, *code, {"all": range(16)}, None))
        self.fault_free = self.rig.load([Step()])

    def fault(self, text):
        label, at, rest = text.partition("@")
        return Fault.parse(f"{self.image.symbols[label]:#x}{at}{rest}")

    def assert_outcomes(self, expected):
        """Each is r0, or an ending. All run in one batch, so none may disturb the next."""
        outcomes = self.rig.inject(list(map(self.fault, expected)), 10_000)

        def seen(outcome):
            outcome = self.fault_free if outcome.ending == Ending.SAME else outcome
            return outcome.status if outcome.ending == Ending.CHANGED else outcome.ending.name

        assert {text: seen(outcomes[self.fault(text)]) for text in expected} == {
            text: x.name if isinstance(x, Ending) else x for text, x in expected.items()
        }

    def ways(self, label, kinds=KINDS):
        return ways_at(self.image, self.image.symbols[label], kinds)


def test_skips_take_whole_instructions_of_up_to_sixteen_bytes():
    tiny = Tiny("""movs r0, #0
        a: adds r0, #1
        b: add.w r0, r0, #2
        c: adds r0, #4
        d: adds r0, #8
        e: add.w r0, r0, #16
        f: bx lr""")
    assert tiny.fault_free.status == 31
    tiny.assert_outcomes(
        {"a@1:skip1": 30, "a@1:skip2": 28, "a@1:skip4": 16, "b@1:skip1": 29, "e@1:skip1": 15}
        | {"f@1:skip1": CRASHED, "a@2:skip1": NOT_DUE}
    )
    longest = {x: max(way.number for way in tiny.ways(x)) for x in "ab"}
    assert longest == {"a": 6, "b": 6}  # the second takes in the udf after the function


def test_a_skip_is_named_by_its_instructions_and_not_by_its_bytes():
    tiny = Tiny("movs r0, #0\n a:\n" + "adds r0, #1\n" * 9 + "bx lr")
    assert [way.number for way in tiny.ways("a", ["skip", "long-skip"])] == [*range(1, 9)]
    tiny.assert_outcomes({f"a@1:skip{count}": 9 - count for count in range(1, 9)})


def test_only_results_that_steer_a_return_are_of_that_kind():
    tiny = Tiny("""a: push {r4, lr}
        b: mov lr, r0
        c: bl e
        d: pop {r4, pc}
        e: bx lr""")
    for kind, results in (
        ("return", [{"sp", "stored1"}, set(), {"lr"}, {"sp"}]),
        ("zero", [{"stored0"}, {"lr"}, set(), {"r4"}]),
    ):
        assert [{way.result for way in tiny.ways(x, [kind])} for x in "abcd"] == results


def test_a_return_into_the_middle_of_the_caller_is_noticed():
    tiny = Tiny(""".p2align 3
        push {r4, lr}
        nop
        bl callee
        movs r0, #1
        pop {r4, pc}
        callee: push {r4, lr}
        last: pop {r4, pc}""")
    start, callee = tiny.image.symbols["main"] & ~1, tiny.image.symbols["callee"]
    rig = Rig(replace(tiny.rig.program, caller=range(start, callee), good_status=0))
    rig.load([Step()])
    # Bit 1 takes the return past the movs.
    strays, stays = tiny.fault("callee@1:stored1=bit1"), tiny.fault("last@1:r4=zero")
    outcomes = rig.inject([strays, stays], 10_000)
    assert outcomes[strays].has_strayed and not outcomes[stays].has_strayed


def test_a_return_into_a_vector_store_crashes():
    """The second half of a backward `bl` can begin one, and Unicorn would run it."""
    tiny = Tiny(f""".p2align 2
        ldr r1, ={RAM}
        push {{lr}}
        nop
        call: bl callee
        b.n after
        .short 0xf901, 0x070f  @ vst1.8 {{d0}}, [r1]
        after: movs r0, #1
        pop {{pc}}
        callee: bx lr""")
    tiny.assert_outcomes({"call@1:lr=bit1": CRASHED, "call@1:skip1": 1})


@pytest.mark.parametrize("add", ["add", "add.w"])
def test_faults_before_within_and_after_an_it_block(add):
    def added(condition, value):
        return f"{add[:3]}{condition}{add[3:]} r0, r0, #{value}"

    tiny = Tiny(f"""movs r0, #0
           movs r1, #1
        compare: cmp r0, #0
        opening: itete eq
        first: {added("eq", 1)}
        second: {added("ne", 2)}
        third: {added("eq", 4)}
           {added("ne", 8)}
        after: it eq
        last: {added("eq", 16)}
           bx lr""")
    assert tiny.fault_free.status == 21
    # Outside an IT block, a short addition sets the flags, and so turns off the last one.
    unconditional = 15 if add == "add" else 31
    tiny.assert_outcomes(
        {"compare@1:skip1": 10, "opening@1:skip1": unconditional}
        | {"opening@1:skip2": unconditional - 1, "first@1:skip1": 20, "first@1:skip2": 20}
        | {"first@1:skip3": 16, "third@1:skip1": 17, "third@1:skip2": 17, "third@1:skip4": 1}
        | {"after@1:skip1": 21, "last@1:skip1": 5, "second@1:skip1": NOT_DUE}
        | {"first@1:r0=zero": 20, "first@1:r0=bit8": 277, "third@1:r0=ones": 15}
        | {"compare@1:flags=bit2": 10, "compare@1:flags=zero": 10, "compare@1:flags=bit0": 21}
    )


def test_a_load_a_store_and_a_return_within_an_it_block():
    tiny = Tiny(f"""ldr r2, ={RAM}
           movs r0, #7
           movs r1, #9
           cmp r0, r0
           itttt eq
        store: streq r1, [r2]
        load: ldreq r0, [r2]
        sum: addeq r0, #1
        leave: bxeq lr
           movs r0, #99
           bx lr""")
    tiny.assert_outcomes(
        {"store@1:skip1": 1, "load@1:skip1": 8, "sum@1:skip1": 9, "leave@1:skip1": 99}
        | {"store@1:stored0=bit1": 12, "load@1:r0=zero": 1, "sum@1:r0=ones": ONES}
    )


def test_each_result_of_an_instruction_can_change():
    tiny = Tiny(f"""ldr r3, ={RAM}
           movs r0, #3
           movs r1, #5
        product: umull r0, r1, r0, r1
        pair: stm r3!, {{r0, r1}}
        byte: strb r0, [r3, #-7]
        float: vmov s20, r0
           ldrd r0, r1, [r3, #-8]
           vmov r2, s20
           add r0, r1
           add r0, r2
           bx lr""")
    assert tiny.fault_free.status == 0xF1E
    tiny.assert_outcomes(
        {"product@1:r0=zero": 0, "product@1:r1=bit16": 0x10F1E, "product@1:r1=zero": 0xF1E}
        | {"pair@1:stored0=zero": 0xF0F, "pair@1:stored1=ones": 0xF1D, "pair@1:r3=ones": CRASHED}
        | {"byte@1:stored0=ones": 0xFF1E, "float@1:s20=zero": 0xF0F}
    )
    bits = {x: {w.result: w.bits for w in tiny.ways(x) if w.bits} for x in ("pair", "byte")}
    assert bits == {"pair": {"r3": 32, "stored0": 32, "stored1": 32}, "byte": {"stored0": 8}}


def test_a_fault_strikes_one_visit_and_a_hang_is_cut_short():
    tiny = Tiny("""movs r0, #0
           movs r1, #4
        sum: add r0, r1
        count: subs r1, #1
        again: bne sum
           bx lr""")
    assert tiny.rig.visits()[tiny.image.symbols["sum"]] == 4
    tiny.assert_outcomes(
        {f"sum@{visit}:skip1": 5 + visit for visit in (1, 2, 3, 4)}
        | {"again@2:skip1": 7, "count@1:r1=zero": HUNG, "count@4:flags=bit2": HUNG}
    )


def test_wild_runs_end_and_leave_nothing_behind():
    tiny = Tiny(f"""movs r0, #1
        a: b 1f
           wfi
        1: b: b 1f
           svc #0
        1: c: b 1f
           ldr r1, ={SLOT + 1}
           bx r1
        1: e: b 1f
           str r0, [r0, #3]
        1: f: adds r0, #1
           bx lr""")
    tiny.assert_outcomes(
        dict.fromkeys(["a@1:skip1", "b@1:skip1", "e@1:skip1"], CRASHED)
        | {"c@1:skip1": ENTERED, "f@1:skip1": 1}
    )


ON, DEFAULT_MAP, NEVER = 1, 4, 1 << 28
V7_ALL, V7_LOADER = (0, NEVER | 31 << 1 | ON), (LOADER, 16 << 1 | ON)
V8_LOADER, V8_ABOVE = (LOADER, SLOT - 32 | ON), (SLOT | 1, 0x3FFF_FFE0 | ON)


@pytest.mark.parametrize(
    ("cpu", "control", "regions", "runnable"),
    [
        ("m4", 0, [V7_ALL], "slot alias ram own_alias"),
        ("m4", ON | DEFAULT_MAP, [(SLOT, NEVER | 16 << 1 | ON)], "alias ram own_alias"),
        ("m4", ON | DEFAULT_MAP, [V7_ALL, V7_LOADER], ""),
        ("m4", ON, [V7_LOADER], ""),
        ("m4", ON, [V7_ALL, (LOADER, 17 << 1 | ON)], "slot"),
        ("m4", ON | DEFAULT_MAP, [(0, V7_ALL[1] | 2 << 8), V7_LOADER], "ram"),
        ("m0", ON, [V7_LOADER], "slot alias ram own_alias"),
        ("m33", ON | DEFAULT_MAP, [V8_LOADER, V8_ABOVE], "alias own_alias"),
        ("m33", ON, [(LOADER, SLOT | ON)], "slot"),
        ("m33", ON, [(LOADER, SLOT | ON), (SLOT, SLOT | ON)], ""),
    ],
)
def test_code_runs_in_aliases_and_ram_unless_the_mpu_forbids_it(cpu, control, regions, runnable):
    writes = [x for n, region in enumerate(regions) for x in enumerate((n, *region), 1)]
    places = {"slot": SLOT + 1, "alias": SLOT - LOADER + 1, "ram": RAM + 0x101}
    places |= {"own_alias": f"end - {LOADER} + 1", "even_slot": SLOT, "even_ram": RAM}
    lines = ["ldr r2, =0xe000ed94"]
    lines += (f"ldr r1, ={x}; str r1, [r2, #{4 * at}]" for at, x in [*writes, (0, control)])
    lines += (f"{name}: b 1f; ldr r1, ={at}; bx r1; 1:" for name, at in places.items())
    tiny = Tiny("\n".join([*lines, "end: movs r0, #7; bx lr"]), f"cortex-{cpu}")
    ran = {name: 7 if name == "own_alias" else ENTERED for name in runnable.split()}
    tiny.assert_outcomes({f"{name}@1:skip1": ran.get(name, CRASHED) for name in places})


def test_a_loader_that_forbids_only_its_slot_runs_a_forged_image(planted):
    old = "    MPU_CONTROL = DEFAULT_MAP_ELSEWHERE"
    slot_only = "set_region(0, loader + SLOT_OFFSET, WRITABLE_DATA | size | ENABLE);"
    source, _ = planted("examples/boot_loader.c", old, slot_only + old)

    def scenarios_with_gains(build):
        choice = ("boot_loader",), ("skip",), ("*-addresses",), ("examples/*",)
        with ThreadPoolExecutor(1) as executor:
            (call,) = glitch(Campaign(build, *choice, visits=1), executor).calls
        return {name for finding in call.findings.values() for name in finding.scenarios}

    assert scenarios_with_gains(Build(source=source)) == {"alias-addresses", "ram-addresses"}
    assert not scenarios_with_gains(Build())


def test_a_run_stops_early_only_if_nothing_that_differs_will_be_read():
    pause = ".rept 250\n nop\n .endr\n b 1f\n nop\n 1:"
    tiny = Tiny(f"""sub sp, #8
           movs r0, #5
        dead: str r0, [sp]
        live: str r0, [sp, #4]
           {pause}
           {pause}
           str r0, [sp]
           ldrd r0, r1, [sp], #8
           add r0, r1
           bx lr""")

    def bytes_run(fault):
        tiny.rig.inject([tiny.fault(fault)], 10_000)
        return tiny.rig._state.runner_bytes

    tiny.assert_outcomes({"dead@1:skip1": 10, "live@1:skip1": 5})
    assert bytes_run("dead@1:skip1") < bytes_run("live@1:skip1")


@pytest.mark.parametrize("call", ["sign_protected", "boot_loader"])
def test_stopping_early_changes_no_outcome_in_the_library(call):
    subject = Subject(Build(), call)
    first = list(subject.scenarios.values())[:1]
    ((scenario, sites),) = subject.survey(first, KINDS, lambda *names: True)
    faults = next(plans.batches(plans.sampled_faults(sites, Random(0)), 1000))
    rig, most_bytes = Rig(subject.program), subject.most_bytes
    rig.load(scenario.steps)
    outcomes = rig.inject(faults, most_bytes)
    assert outcomes == rig.inject(faults, most_bytes, stop_early=False)
    assert {Ending.SAME, CRASHED} <= {outcome.ending for outcome in outcomes.values()}


def test_a_return_into_the_librarys_alias_goes_on_there():
    subject = Subject(Build(), "x25519")
    call = next(
        at
        for at in subject.image.instruction_addresses("em4_ladder")
        if subject.image.instruction_at(at).name == "bl"
    )
    assert subject.replay("honest-peer", Fault(call, 1, "bit", "lr", 27))[0].ending == Ending.SAME


@only_in_long_run
def test_a_linked_file_is_glitched_wherever_its_code_lies(capsys):
    """It has one protected call, flash at 0, kernels in RAM, and link-time optimization."""
    build = Build(flags=("-flto", "-ffunction-sections", "-DED25519M4_KERNEL_SECTION=.RamFunc"))
    calls = ["ed25519m4_x25519", "ed25519m4_verify_protected"]
    image = Firmware.of(build, ["board.h", "startup.c", "semihosting.c"]).link(
        calls, BOARDS["cortex-m4"].scripts, layout="board_main = 0;"
    )

    def glitched(*words):
        main(["glitch", "--json", "--jobs", "1", "--visits", "1", "--elf", str(image.path), *words])
        return json.loads(capsys.readouterr().out)["calls"]

    (call,) = glitched("--scenarios", "empty", "--functions", "ed25519m4_*", "--faults", "skip")
    assert call["call"] == "verify_protected" and call["faults"] > call["crashes"] > 0
    (call,) = glitched("--calls", "x25519", "--functions", "em4_ladder", "--faults", "skip")
    finding = call["findings"][0]
    assert finding["gain"] == "a wrong output" and finding["addresses"][0] >> 24 == 0x20
    assert main(shlex.split(finding["replay"])[1:]) == 1


def test_a_program_that_crashes_without_a_fault_is_an_error():
    with pytest.raises(EmulationError, match="with no fault, it crashed at 0x08000002"):
        Tiny("nop")


@pytest.mark.parametrize("visits", [1, 2, 3, 31, 500])
@pytest.mark.parametrize("most", [1, 2, 32])
def test_a_plan_has_the_first_and_the_last_visit_and_no_fault_twice(visits, most):
    ways = [Way("skip", number=1), Way("bit", "r0", bits=32), Way("bit", "flags", bits=4)]
    site = Site(0x100, visits, ways)
    faults = list(plans.every_fault([site], most, Random(0)))
    assert len(set(faults)) == len(faults) == site.count(most)
    skipped = {fault.visit for fault in faults if fault.kind == "skip"}
    assert len(skipped) == min(most, visits) and visits in skipped and (most == 1 or 1 in skipped)
    assert all(Fault.parse(str(fault)) == fault for fault in faults)


def test_sampling_takes_rarely_run_code_first_and_ends():
    ways = [Way("skip", number=1), Way("zero", "r0")]
    sites = [Site(0x100, 1000, ways), Site(0x102, 1, ways), Site(0x104, 10, ways)]
    faults = list(plans.sampled_faults(sites, Random(0)))
    assert [fault.address for fault in faults[:6:2]] == [0x102, 0x104, 0x100]
    assert len(set(faults)) == len(faults) == 2 * (32 + 1 + 10)


@pytest.mark.parametrize(
    "text", ["", "0x10@0:skip1", "0x10@1:skip9", "0x10@1:pc=zero", "0x10@1:r0=bit32"]
)
def test_text_that_is_no_fault_is_refused(text):
    with pytest.raises(Error, match="is not a fault"):
        Fault.parse(text)
