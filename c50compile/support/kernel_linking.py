"""Compiling a function that only other kernels call.

Numba optimises every function and makes machine code of it, and does both again in each caller, which gets
a copy. Here that is left to the callers, which saves a quarter of a first run. Like `kernel_cache`, this
takes parts of Numba that are not public: if they have changed, importing it fails.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from c50compile.support.kernel_cache import require

require(JITCodeLibrary, "_optimize_final_module", 1)
require(JITCodeLibrary, "_get_module_for_linking", 1)
require(Compiler, "compile_extra", 2)


class _CodeForCallers(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        self._for_callers = self._final_module.clone()
        for own, copy in zip(self._final_module.functions, self._for_callers.functions, strict=True):
            if not own.is_declaration:
                own.linkage = "available_externally"  # LLVM makes no machine code for it,
                if copy.linkage.name == "external":
                    copy.linkage = "linkonce_odr"  # and drops this once every call is inlined.

    def _get_module_for_linking(self) -> Any:
        return self._for_callers


class SubkernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _CodeForCallers(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
