"""Calling the functions of a Cortex-M image in the Unicorn emulator."""

from pathlib import Path
from typing import Any

from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.c.toolchains import Core

_PAGE = 4096
_RAM = 0x20000000
_STACK_BYTES = 2**20
_RETURN = 0x1F000000  # Where a call ends.
_PAINT = b"\xa5"
_MOST_MICROSECONDS = 60_000_000


class Emulator:
    def __init__(self, core: Core, image: Path, ram_bytes: int) -> None:
        try:
            import unicorn
            from elftools.elf.elffile import ELFFile
        except ImportError as error:
            raise Unavailable("the ARM emulator is not installed; pip install unicorn pyelftools") from error
        self._unicorn, self._arm = unicorn, unicorn.arm_const
        self._cpu: Any = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self._cpu.ctl_set_cpu_model(getattr(self._arm, f"UC_CPU_ARM_{core.emulated_as}"))
        with image.open("rb") as file:
            elf = ELFFile(file)
            segments = [
                (part["p_vaddr"], part["p_memsz"], part.data()) for part in elf.iter_segments("PT_LOAD")
            ]
            symbols = elf.get_section_by_name(".symtab").iter_symbols()
            self._functions = {s.name: s["st_value"] for s in symbols if s["st_info"]["type"] == "STT_FUNC"}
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
        cpu, arm = self._cpu, self._arm
        for position, argument in enumerate(arguments):
            cpu.reg_write(arm.UC_ARM_REG_R0 + position, argument)
        cpu.reg_write(arm.UC_ARM_REG_SP, _RAM)
        cpu.reg_write(arm.UC_ARM_REG_LR, _RETURN | 1)
        try:
            cpu.emu_start(self._functions[function] | 1, _RETURN, timeout=_MOST_MICROSECONDS)
        except self._unicorn.UcError as error:
            raise C50Error(f"the code crashed in the emulator: {error}") from error
        if cpu.reg_read(arm.UC_ARM_REG_PC) != _RETURN:
            raise C50Error("the code did not finish in the emulator")
        return int(cpu.reg_read(arm.UC_ARM_REG_R0))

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
            at += 4 if code[at + 1] >= 0xE8 else 2  # The first five bits tell a 32-bit Thumb instruction.
            length += 1
        self._block_lengths[address, size] = length
        return length


def _pages(size: int) -> int:
    return (size // _PAGE + 1) * _PAGE
