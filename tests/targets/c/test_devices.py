"""The code on Cortex-M and RV32 in Unicorn, and on an ATmega328P in simavr."""

import re
import shutil
import subprocess

import pytest

from c50compile.ir.schema import Kind
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from c50compile.targets.c.toolchains import CORES
from c50compile.verify.run import verify
from tests.helpers import large_models
from tests.helpers.cli import ROOT
from tests.helpers.random_models import KINDS, random_model
from tests.targets.c import models
from tests.targets.c.tools import (
    AVR,
    REPORT_ON_SERIAL,
    SIMULATE,
    STRICT,
    WARNINGS,
    emit,
    narrowed,
    need,
    need_arm,
    shell,
)

EMULATED = [name for name, core in CORES.items() if core.emulated_as]
CALLER_BYTES, LIBRARY_BYTES = (
    16,
    96,
)  # For the harness's own frame, and for the compiler's routines.
NEED_DOUBLES = ("soft tree", "regression tree")


@pytest.mark.long
@pytest.mark.parametrize("optimize", [None, "size", "speed"])
@pytest.mark.parametrize("kind", KINDS)
def test_agrees_in_the_emulator_within_the_stated_stack(kind, optimize):
    """The kinds and shapes take the cores in turn."""
    need_arm()
    need("riscv64-unknown-elf-gcc")
    cpu = EMULATED[(KINDS.index(kind) + 3 * [None, "size", "speed"].index(optimize)) % len(EMULATED)]
    model, backend = random_model(11, kind), CBackend(optimize, cpu=cpu, cflags=STRICT)
    verification = verify(model, [backend], library=False)
    assert verification.passed, str(verification)
    note = verification.results[0].note
    used = re.search(r"[1-9][\d,]* instructions a row .*, (\d+) bytes of stack with its caller", note)
    header = backend.emit(lower(model, Outputs()), "model.c")["model.h"]
    stated = int(re.search(rf"MODEL_STACK_BYTES (\d+) .*measured for {cpu}", header)[1])
    assert int(used[1]) - CALLER_BYTES <= stated
    assert stated <= CBackend(optimize).footprint(lower(model, Outputs())).stack + LIBRARY_BYTES


def test_a_small_tree_states_the_few_bytes_that_gcc_reports():
    need_arm()
    plan = lower(large_models.bushy_trees(1, 15, missing="heaviest"), Outputs())
    assert CBackend(cpu="cortex-m7").footprint(plan).stack <= 16


def test_a_model_too_large_for_the_chip_or_the_limit_is_refused(tmp_path):
    need("avr-gcc")
    with pytest.raises(C50Error, match=r"atmega328p has 32,768 bytes of flash.*optimize"):
        emit(models.forest(5), tmp_path / "model.c", True, cpu="atmega328p")
    model, options = models.large_tree(), {"cpu": "atmega328p", "optimize": "size"}
    flash = CBackend(**options).footprint(lower(model, Outputs())).flash
    with pytest.raises(C50Error, match=f"takes {flash:,} bytes.*more than max_flash={flash - 1}"):
        emit(model, tmp_path / "model.c", max_flash=flash - 1, **options)
    assert not list(tmp_path.iterdir())
    assert emit(model, tmp_path / "model.c", max_flash=flash, **options)


def test_the_stated_stack_allows_for_the_calls_of_a_large_tree(in_small_parts):
    need_arm()
    model = large_models.deep_tree(200, "heaviest")
    backend = CBackend(cpu="cortex-m0plus", cflags="-fno-inline")
    verification = verify(model, [backend], library=False, most_probes=100)
    assert verification.passed, str(verification)
    used = int(re.search(r"([\d,]+) bytes of stack", verification.results[0].note)[1].replace(",", ""))
    assert 500 < used <= CBackend().footprint(lower(model, Outputs())).stack


def test_the_arm_compiler_needs_no_c_library(monkeypatch):
    need_arm()
    monkeypatch.setitem(vars(CORES["cortex-m3"]), "has_library", False)
    model, backend = models.forest(5), CBackend("size", cpu="cortex-m3")
    assert verify(model, [backend], library=False, most_probes=20).passed
    assert "measured" in backend.footprint(lower(model, Outputs())).basis


@pytest.mark.parametrize("optimize", [None, "size", "speed"])
def test_no_floating_point_routine_is_linked_without_an_fpu(optimize, tmp_path):
    need_arm()
    cpu = None if optimize else "cortex-m0plus"
    kinds = ("tree", "routed tree", "voting rules", "boosted trees", "regression rules")
    for at, model in enumerate([*(random_model(5, kind) for kind in kinds), models.forest(0, Kind.INTEGER)]):
        emit(model, tmp_path / f"m{at}.c", True, optimize=optimize, batch=True, cpu=cpu)
    compiler = " ".join(CORES["cortex-m0plus"].compiler)
    needed = shell(f"{compiler} -Os -c *.c && arm-none-eabi-nm --undefined-only *.o", tmp_path)
    assert "__aeabi_lmul" in needed
    assert not re.findall(r"__aeabi_c?[fd]\w+|__aeabi_\w+2[fd]|__\w+[sd]f\d", needed)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{"optimize": "size"}, {"fpu": True}], ids=str)
def test_the_estimate_is_an_upper_bound_of_the_same_order(kind, options):
    need_arm()
    plan = lower(random_model(3, kind), Outputs())
    measured, estimated = (CBackend(cpu=cpu, **options).footprint(plan) for cpu in ("cortex-m0plus", None))
    assert "measured" in measured.basis and "estimate" in estimated.basis
    assert measured.flash <= estimated.flash <= 2 * measured.flash + 300


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in NEED_DOUBLES])
def test_self_test_passes_on_avr_with_no_table_in_ram(kind, tmp_path):
    need("avr-gcc", "simavr")
    optimize = ("size", None)[KINDS.index(kind) % 2]
    model = random_model(2, kind)
    emit(
        model,
        tmp_path / "model.c",
        True,
        optimize=optimize,
        self_test=True,
        cpu="atmega328p",
        **narrowed(model),
    )
    (tmp_path / "main.c").write_text(REPORT_ON_SERIAL)
    sections = shell(f"{AVR} {WARNINGS} -c model.c && avr-size -A model.o", tmp_path)
    assert not re.search(r"\n\.(rodata|data|bss)\S* +[1-9]", sections)
    assert "right" in shell(f"{AVR} main.c model.o -o main.elf && {SIMULATE} main.elf", tmp_path)


def test_a_32_bit_double_is_refused_with_the_cure(tmp_path):
    need("avr-gcc")
    model = models.large_tree(Kind.NUMBER)
    with pytest.raises(C50Error, match='numbers="float32"'):
        emit(model, tmp_path / "model.c", cpu="atmega328p")
    emit(model, tmp_path / "model.c")
    done = subprocess.run(f"{AVR} -c model.c", shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "emit it with numbers='float32'" in done.stderr


def test_blended_regression_is_refused_on_avr():
    model = models.large_tree(classes=0, missing_marked=False)
    with pytest.raises(C50Error, match='missing="heaviest"'):
        CBackend(numbers="float32", cpu="atmega328p").emit(lower(model, available_outputs(model)), "model.c")


def test_the_arduino_library_builds_with_its_sketch(tmp_path):
    need("avr-g++")
    files = emit(
        random_model(1, "tree"),
        tmp_path / "Pump",
        form="arduino",
        numbers="float32",
        fpu=False,
        self_test=True,
    )
    assert list(files) == [
        "Pump/src/Pump.c",
        "Pump/src/Pump.h",
        "Pump/library.properties",
        "Pump/examples/Predict/Predict.ino",
    ]
    (tmp_path / "Arduino.h").write_text(
        "struct Port { void begin(long) {} void println(const char *) {} } Serial;\n"
        "void delay(long) {} void setup(); void loop(); int main() { setup(); loop(); }\n"
    )
    sketch = "avr-g++ -mmcu=atmega328p -Os -Wall -Werror -include Arduino.h -I Pump/src -x c++ */*/*/*.ino"
    assert "Pump_predict" in shell(
        f"{AVR} -c Pump/src/Pump.c && {sketch} -x none Pump.o && avr-nm a.out", tmp_path
    )


@pytest.mark.long
def test_the_firmware_example_runs(tmp_path):
    need("make", "avr-gcc", "simavr", "c50compile")
    need_arm()
    shutil.copytree(ROOT / "examples" / "firmware", tmp_path, dirs_exist_ok=True)
    said = shell("make -s clean && make -s run prove", tmp_path)
    assert re.search("self-test passed.*healthy.*worn_bearing.*running_dry.*blocked", said, re.DOTALL)
