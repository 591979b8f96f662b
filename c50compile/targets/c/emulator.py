"""Calling the functions of a Cortex-M or RV32 image in the Unicorn emulator."""

from pathlib import Path
from typing import Any

from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.c.toolchains import Core

_PAGE = 4096
_RAM = 0x20000000
_STACK_BYTES = 2**20
_RETURN = 0x1F000000  # Where a call ends.
_PAINT = b"\xa5"
_FPU_ON = 0x2000  # In RISC-V's status register.
_MOST_MICROSECONDS = 60_000_000


class Emulator:
    def __init__(self, core: Core, image: Path, ram_bytes: int) -> None:
        try:
            import unicorn
            from elftools.elf.elffile import ELFFile
        except ImportError as error:
            raise Unavailable("the emulator is not installed; pip install unicorn pyelftools") from error
        self._unicorn, self._is_arm = unicorn, core.tools.startswith("arm")
        with image.open("rb") as file:
            elf = ELFFile(file)
            segments = [
                (part["p_vaddr"], part["p_memsz"], part.data()) for part in elf.iter_segments("PT_LOAD")
            ]
            symbols = elf.get_section_by_name(".symtab").iter_symbols()
            self._symbols = {symbol.name: symbol["st_value"] for symbol in symbols}
        self._cpu: Any
        if self._is_arm:
            names = unicorn.arm_const
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._registers = [getattr(names, f"UC_ARM_REG_{name}") for name in ("R0", "SP", "LR", "PC")]
        else:
            names = unicorn.riscv_const
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self._registers = [getattr(names, f"UC_RISCV_REG_{name}") for name in ("A0", "SP", "RA", "PC")]
        self._cpu.ctl_set_cpu_model(getattr(names, f"UC_CPU_{core.emulated_as}"))
        if not self._is_arm:
            self._cpu.reg_write(names.UC_RISCV_REG_GP, self._symbols["__global_pointer$"])
            self._cpu.reg_write(names.UC_RISCV_REG_MSTATUS, _FPU_ON)
        self._cpu.mem_map(0, _pages(max(start + size for start, size, _ in segments)))
        for start, _, data in segments:
            self._cpu.mem_write(start, data)
        self._cpu.mem_map(_RETURN, _PAGE)
        self._cpu.mem_map(_RAM - _STACK_BYTES, _STACK_BYTES + _pages(ram_bytes))
        self.ram = _RAM
        self._block_lengths: dict[tuple[int, int], int] = {}

    def write(self, address: int, data: bytes) -> None:
        self._cpu.mem_write(address, data)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def call(self, function: str, *arguments: int) -> int:
        cpu, (first, stack, link, counter) = self._cpu, self._registers
        for register, argument in enumerate(arguments, first):
            cpu.reg_write(register, argument)
        cpu.reg_write(stack, _RAM)
        cpu.reg_write(link, _RETURN | self._is_arm)  # An odd address says that the code there is Thumb.
        try:
            cpu.emu_start(self._symbols[function] | self._is_arm, _RETURN, timeout=_MOST_MICROSECONDS)
        except self._unicorn.UcError as error:
            raise C50Error(f"the code crashed in the emulator: {error}") from error
        if cpu.reg_read(counter) != _RETURN:
            raise C50Error("the code did not finish in the emulator")
        return int(cpu.reg_read(first))

    def measure(self, function: str, calls: list[tuple[int, ...]]) -> tuple[list[int], int]:
        """The instructions of each call, and the most bytes of stack that any took."""
        instructions: list[int] = []

        def count(_cpu: object, address: int, size: int, _data: object) -> None:
            instructions[-1] += self._block_lengths.get((address, size)) or self._block_length(address, size)

        self.write(_RAM - _STACK_BYTES, _PAINT * _STACK_BYTES)
        hook = self._cpu.hook_add(self._unicorn.UC_HOOK_BLOCK, count)
        self._cpu.ctl_flush_tb()  # Code that has run before was translated without the hook.
        for arguments in calls:
            instructions.append(0)
            self.call(function, *arguments)
        self._cpu.hook_del(hook)
        return instructions, len(self.read(_RAM - _STACK_BYTES, _STACK_BYTES).lstrip(_PAINT))

    def _block_length(self, address: int, size: int) -> int:
        code, at, length = self.read(address, size), 0, 0
        while at < size:
            # A 32-bit instruction is told by its first five bits in Thumb, and by its last two in RISC-V.
            at += 4 if (code[at + 1] >= 0xE8 if self._is_arm else code[at] & 3 == 3) else 2
            length += 1
        self._block_lengths[address, size] = length
        return length


def _pages(size: int) -> int:
    return (size // _PAGE + 1) * _PAGE
