"""Numba's compiler without the steps that our kernels do not need, for a shorter first run.

Stock Numba optimises each helper and makes machine code of it, then does so again inside every
caller. Here a helper is only translated to LLVM's IR, and each kernel is optimised once, whole.

This is the only module that imports Numba's internals. `jit.py` decides whether that is safe.
"""

# mypy: allow-subclassing-any

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import caching, codegen, compiler, serialize, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager

from trees.errors import TreesError
from trees.files import write_atomically

from .cache import announce_compile, cache_folder

# Kernels are never called from C, and never allocate, so they need no reference counting (NRT).
_LEAN = {"no_cfunc_wrapper": True, "_nrt": False}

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
_signatures: dict[tuple[Any, tuple[Any, ...]], Any] = {}  # by callee and types of arguments


def compile_kernel(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    compiled = numba.njit(pipeline_class=_KernelCompiler, **options, **_LEAN)(function)
    compiled._cache = _KernelCache(function)
    return compiled


def compile_helper(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    # Left unset, `forceinline` would be inherited from an inlined caller.
    options = {"forceinline": False} | options | _LEAN | {"no_cpython_wrapper": True}
    return numba.njit(pipeline_class=_HelperCompiler, **options)(function)


class _KernelLibrary(codegen.JITCodeLibrary):
    """Holds a kernel with its helpers linked in, and optimises them together."""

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


def _resolve_once(resolve: Callable[..., Any], callee: Any, arguments: Any, keywords: Any) -> Any:
    if keywords:
        return resolve(callee, arguments, keywords)
    key = callee, tuple(arguments)
    if _signatures.get(key) is None:
        _signatures[key] = resolve(callee, arguments, keywords)
    return _signatures[key]


class _KernelCompiler(compiler.CompilerBase):
    library_class: type[_KernelLibrary] = _KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Type each kind of call once, where Numba would try every template for every `+`.

        Numba compiles under one lock, so other programs' functions never see this change.
        """
        context = self.state.typingctx
        if "resolve_function_type" in vars(context):  # a helper, inside its kernel's compile
            return super().compile_extra(function)
        context.resolve_function_type = partial(_resolve_once, context.resolve_function_type)
        try:
            return super().compile_extra(function)
        finally:
            del context.resolve_function_type

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = PassManager("nopython")
        for step in _PASSES:
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]


class _HelperCompiler(_KernelCompiler):
    library_class = _HelperLibrary


class _KernelCache(caching.NullCache):
    """Machine code in our cache folder. If that cannot be used, kernels compile on every run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__name__

    def _path(self, signature: Any, generator: Any) -> Path:
        # One file for each signature and processor, so that simultaneous runs cannot mix them up.
        variant = hashlib.sha256(f"{signature} {generator.magic_tuple()}".encode()).hexdigest()
        return cache_folder("trimmed") / f"{self._module}.{self._name}-{variant[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a missing or damaged file only costs a compile
            stored = pickle.loads(self._path(signature, context.codegen()).read_bytes())
            return compiler.CompileResult._rebuild(context, *stored)
        announce_compile(self._name, cache_folder("trimmed"))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(TreesError):
            content = serialize.dumps(compiled._reduce())
            write_atomically(self._path(signature, compiled.codegen), content)
