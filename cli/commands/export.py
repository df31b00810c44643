"""`trees export`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from trees.errors import TreesError
from trees.files import is_stdout, write_atomically
from trees.outputs import EXPORTS, TREE_FILES, check_output, kind_of

from ..options import ConfigOptions, Force, option
from ..subject import Source, TreeOptions, cut_advice, find_subject, open_model


def export(
    source: Source = None,
    *,
    out: Annotated[
        Path,
        option(
            "FILE",
            "A .dot, .svg, .png, .pdf, .txt (rules) or .onnx file; - prints DOT.",
            "--out",
            "-o",
        ),
    ],
    which: TreeOptions,
    options: ConfigOptions,
    force: Force = False,
) -> None:
    """Write a tree as a picture, as Graphviz DOT or as rules; or a whole model as ONNX."""
    from ..render.console import notice

    kind = "dot" if is_stdout(out) else kind_of(out, (*TREE_FILES, "onnx"))
    check = partial(check_output, out, EXPORTS[kind], force=force)
    if kind == "onnx":
        if which.max_depth is not None or which.tree is not None:
            raise TreesError("ONNX holds a whole model.", "Leave out --tree and --max-depth.")
        write_atomically(out, _onnx_bytes(source, which, options, check))
        notice(f"Wrote {out}")
        return

    depth = which.read_depth()
    subject = find_subject(source, which, options, check)

    from trees.export.tree_files import PICTURE_LIMITS, save_tree

    view = subject.view(depth, PICTURE_LIMITS.get(kind), which.max_depth is None)
    save_tree(view, kind, out)
    notice(f"{subject.title}.")
    notice(cut_advice(view, which.max_depth) or f"It has {view.size}.")
    if not is_stdout(out):
        notice(f"Wrote {out}")


def _onnx_bytes(
    source: str | None,
    which: TreeOptions,
    options: ConfigOptions,
    check: Callable[[list[Path]], None],
) -> bytes:
    from trees.display.refit import is_model_file

    if not (source and is_model_file(source)):
        fix = "Save one with `trees fit CONFIG -o model.npz`, and export that."
        raise TreesError(f"ONNX needs a saved model, and {source or 'a config'} is not one.", fix)
    check([Path(source)])

    from trees.export.onnx import to_onnx

    from ..render.console import announce_compiling

    announce_compiling()
    return to_onnx(open_model(source, which, options))
