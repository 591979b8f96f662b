import importlib.util
import shutil
import subprocess

from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.support.files import write_files
from c50compile.targets.c.backend import CBackend
from tests.helpers.engines import require

WARNINGS = "-Wall -Wextra -Wconversion -Wshadow -Wundef -Wdouble-promotion -pedantic -Werror"
STRICT = f"-std=c99 {WARNINGS}"
SANITIZED = f"{STRICT} -fsanitize=address,undefined -fno-sanitize-recover=all"
AVR = "avr-gcc -mmcu=atmega328p -std=c99 -Os"
SIMULATE = "simavr --mcu atmega328p --freq 16000000"
REPORT_ON_SERIAL = """
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include "model.h"
int main(void) {
    const char *line = model_self_test() ? "wrong\\n" : "right\\n";
    UCSR0B = _BV(TXEN0);
    for (; *line; line++) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = (uint8_t)*line; }
    cli();
    sleep_mode();
}
"""


def need(*programs):
    for program in programs:
        require(shutil.which(program), program)


def need_arm():
    need("arm-none-eabi-gcc")
    require(importlib.util.find_spec("unicorn"), "unicorn")


def shell(command, folder):
    """What a command prints, on either stream. It must succeed."""
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def emit(model, path, everything=False, **options):
    plan = lower(model, available_outputs(model) if everything else Outputs(), "f1ngerpr1nt")
    files = CBackend(**options).emit(plan, path.name)
    write_files({path.parent / name: content for name, content in files.items()})
    return files


def narrowed(model):
    """The option for `float` inputs, unless the model has none and would refuse it."""
    return {"numbers": "float32"} if any(input.kind.is_floating for input in model.schema.inputs) else {}


def run_main(folder, body, includes=("model.h",), sources="model.c", compiler=f"gcc {SANITIZED}"):
    """What a program of these statements prints."""
    head = "".join(f'#include "{header}"\n' for header in includes)
    (folder / "main.c").write_text(f"#include <stdio.h>\n{head}int main(void) {{\n{body}\nreturn 0;\n}}\n")
    return shell(f"{compiler} main.c {sources} -o main && ./main", folder)
