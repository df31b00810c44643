"""`trees export`."""

from pathlib import Path
from typing import Annotated

from trees.errors import TreesError
from trees.export.kinds import TREE_FILES, kind_of
from trees.files import check_writable, write_atomically

from .options import ConfigOptions, option
from .subject import (
    ShownDepth,
    Source,
    TreeNumber,
    cut_advice,
    find_subject,
    is_model_file,
    open_model,
    read_depth,
)


def export(
    source: Source = None,
    *,
    out: Annotated[
        Path, option("FILE", "A .dot, .svg, .png, .pdf, .txt (rules) or .onnx file.", "--out", "-o")
    ],
    max_depth: ShownDepth = None,
    tree: TreeNumber = None,
    options: ConfigOptions,
) -> None:
    """Write a tree as a picture, as Graphviz DOT or as rules; or a whole model as ONNX."""
    from .console import notice

    kind = kind_of(out, (*TREE_FILES, "onnx"))
    if kind == "onnx":
        if max_depth is not None or tree is not None:
            raise TreesError("ONNX holds a whole model.", "Leave out --tree and --max-depth.")
        write_atomically(out, _onnx_bytes(source, options, out))
        notice(f"Wrote {out}")
        return

    read_depth(max_depth)
    subject = find_subject(source, tree, options, out)

    from trees.export.tree_file import PICTURE_LIMITS, tree_bytes

    view = subject.view(max_depth, PICTURE_LIMITS.get(kind))
    write_atomically(out, tree_bytes(view, kind))
    notice(f"{subject.title}.")
    notice(cut_advice(view, max_depth) or f"It has {view.size}.")
    notice(f"Wrote {out}")


def _onnx_bytes(source: str | None, options: ConfigOptions, out: Path) -> bytes:
    if not (source and is_model_file(source)):
        fix = "Save one with `trees fit CONFIG -o model.npz`, and export that."
        raise TreesError(f"ONNX needs a saved model, and {source or 'a config'} is not one.", fix)
    check_writable(out, protected=[source])

    from trees.export.onnx import to_onnx

    from .progress import announce_compiling

    announce_compiling()
    return to_onnx(open_model(source, options))
