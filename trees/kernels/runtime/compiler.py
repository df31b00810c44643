"""Numba's compiler, less the work that our kernels do not need. It halves the first run's wait.

Numba optimises every helper and makes machine code of it, then does so again inside each caller.
Here a helper is only translated, and a whole kernel is optimised once.
"""

# mypy: allow-subclassing-any

from types import SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager

_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"  # so that a helper is passed only what it uses
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = True
        tuning.loop_interleaving = tuning.slp_vectorization = False  # most loops are short
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """Holds a helper until it is linked into a kernel. It has no machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def add_ir_module(self, module: Any) -> None:
        # LLVM would merge all helpers into one function, and then run short of registers.
        for function in module.functions:
            if function.blocks and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class KernelCompiler(compiler.CompilerBase):
    library_class: type[_KernelLibrary] = _KernelLibrary

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = PassManager("nopython")
        for step in _PASSES:
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]


class HelperCompiler(KernelCompiler):
    library_class = _HelperLibrary
