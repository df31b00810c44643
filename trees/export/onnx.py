"""A model as an ONNX graph that computes in float64, and so gives the very same predictions.

One TreeEnsemble operator finds each tree's leaf. A Scan then adds the leaves' outputs tree by tree,
in the order in which this package adds them, so that classes that tie here tie there too.
Only a link may differ in the last bits, since it takes the runtime's own exponential.
"""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from trees.arrays import Array, Floats
from trees.config.limits import MAX_ONNX_DEPTH
from trees.data.schema import Schema
from trees.errors import TreesError, require_extra
from trees.kernels.runtime.arithmetic import LARGEST_EXPONENT
from trees.models.combiners import Link
from trees.models.decisions import EVEN, positive_of
from trees.models.flat import ForestLists, find_orders, starts_of
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.packing import unpack_forest

_OPSETS = {"": 21, "ai.onnx.ml": 5}
_IR_VERSION = 10
_AT_MOST, _ABOVE, _MEMBER = 0, 3, 6  # TreeEnsemble's codes for kinds of question
_MOST_BYTES = 2**31 - 1  # of a protocol buffer
_BYTES_PER_NODE = 24
_UNUSED_LEAVES = 2


def to_onnx(model: Model) -> bytes:
    """The input `X` is as `Model.encode` gives it. Out come `prediction` and `probabilities`."""
    require_extra("onnx", "Export to ONNX")
    from onnx import TensorProto, helper

    forest, lists = model.forest, unpack_forest(model.forest)
    n_outputs, n_classes = forest.n_sums, len(model.schema.classes)
    _check_size(lists, n_outputs)
    _check_depth(forest)
    constants = {
        "width": np.array([n_outputs]),
        "divisor": np.array(model.combiner.divisor(forest.n_trees), float),
    }
    if forest.n_classes:
        leaf_values, constants["shares"] = _tabulate_shares(lists, n_outputs, model.combiner.voting)
    else:  # a booster's leaves hold numbers, also for classes
        leaf_values = lists.mean
        constants["in_rounds"] = np.array([0, forest.n_trees // n_outputs, n_outputs])
    linked = "probabilities" if n_classes else "mean"
    link, link_constants = _apply_link(model.combiner.link, linked)
    constants |= link_constants
    if n_classes:
        constants["classes"] = model.classes
        decision, decision_constants = _decide(model)
        constants |= decision_constants
        ending = [*decision, _node("Gather", "classes winner", "prediction")]
    else:
        constants["last_axis"] = np.array([1])
        ending = [_node("Squeeze", "mean last_axis", "prediction")]
    start, cells = [], "X"
    if forest.set_levels.any():
        constants |= {"uses_sets": forest.set_levels > 0, "no_level": forest.set_levels * 1.0}
        start, cells = _mark_new_levels(), "cells"
    if len(lists.order_columns):
        constants |= _tabulate_places(lists, forest.set_levels)
        start, cells = start + _append_places(), "cells_and_places"
    tensors = {name: _tensor(array, name) for name, array in constants.items()}
    ensemble = _describe_trees(lists, forest.set_levels > 0, leaf_values)
    steps = [
        *start,
        _node("TreeEnsemble", cells, "leaves", domain="ai.onnx.ml", **ensemble),
        _node("Shape", "X", "n_rows", end=1),
        _node("Concat", "n_rows width", "shape", axis=0),
        _node("ConstantOfShape", "shape", "zeros", value=_tensor(np.zeros(1))),
        *_add_tree_by_tree(forest.n_classes, n_outputs),
        *link,
        *ending,
    ]
    kind = tensors["classes"].data_type if n_classes else TensorProto.DOUBLE
    outputs = [helper.make_tensor_value_info("prediction", kind, ["rows"])]
    outputs += [_doubles("probabilities", "rows", n_classes)] if n_classes else []
    inputs = [_doubles("X", "rows", forest.n_features)]
    exported = helper.make_model(
        helper.make_graph(steps, "trees", inputs, outputs, list(tensors.values())),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="trees",
    )
    helper.set_model_props(exported, {"schema": json.dumps(_describe_columns(model.schema))})
    return bytes(exported.SerializeToString())


def _describe_columns(schema: Schema) -> dict[str, Any]:
    features = [
        {key: it for key, it in asdict(feature).items() if it or key == "levels"}
        for feature in schema.features
    ]
    return {"features": features, "target": schema.target, "classes": schema.classes}


def _check_size(lists: ForestLists, n_outputs: int) -> None:
    numbers = np.count_nonzero(lists.class_counts > 1) * n_outputs
    numbers += len(lists.set_members) + len(lists.set_sizes) + len(lists.order_places)
    if _BYTES_PER_NODE * len(lists.is_leaf) + 8 * numbers > _MOST_BYTES:
        raise TreesError(
            "This model would take more than 2 GB, the most that an ONNX file can hold.",
            "Fit it with fewer trees, or with a larger --min-samples-leaf.",
        )


def _check_depth(forest: Forest) -> None:
    depth = max(int(part.nodes.depth.max()) for part in forest.in_small_parts())
    if depth > MAX_ONNX_DEPTH:
        raise TreesError(
            f"This model is {depth:,} levels deep, and the limit for ONNX is {MAX_ONNX_DEPTH:,}: "
            "ONNX Runtime can crash on loading a deeper one.",
            f"Fit it with --max-depth {MAX_ONNX_DEPTH} or less.",
        )


def _mark_new_levels() -> list[Any]:
    """A new level's code is a fraction, which ONNX Runtime would round into a set."""
    return [
        _node("Floor", "X", "whole"),
        _node("Less", "whole X", "is_fraction"),
        _node("And", "is_fraction uses_sets", "is_new"),
        _node("Where", "is_new no_level X", "cells"),
    ]


def _tabulate_places(lists: ForestLists, set_levels: Array) -> dict[str, Array]:
    """Each tree's order of levels: missing, each level, then a new one. No place is NaN."""
    counts = set_levels[lists.order_columns] + 1
    places = np.insert(lists.order_places, counts.cumsum(), 0)
    return {
        "order_columns": lists.order_columns.astype(np.int64),
        "first_levels": starts_of(counts + 1) + 1,
        "missing_code": np.array(-1.0),
        "all_places": np.where(places > 0, places, np.nan),
    }


def _append_places() -> list[Any]:
    """Each order becomes one more column, of numbers. As sets, its cuts would be far too long."""
    from onnx import TensorProto

    return [
        _node("IsNaN", "cells", "is_missing"),
        _node("Where", "is_missing missing_code cells", "filled"),
        _node("Gather", "filled order_columns", "codes", axis=1),
        _node("Cast", "codes", "whole_codes", to=TensorProto.INT64),
        _node("Add", "whole_codes first_levels", "addresses"),
        _node("Gather", "all_places addresses", "places"),
        _node("Concat", "cells places", "cells_and_places", axis=1),
    ]


def _tabulate_shares(lists: ForestLists, n_classes: int, voting: str) -> tuple[Floats, Floats]:
    """Each leaf's row in a table of class shares, and that table. Pure leaves share their rows."""
    counts = lists.class_counts
    mixed = np.flatnonzero(counts > 1)
    rows = lists.class_members[starts_of(counts)].astype(np.float64)
    shares, listed = np.zeros((len(mixed), n_classes)), np.repeat(counts > 1, counts)
    owners = np.repeat(np.arange(len(mixed)), counts[mixed])
    shares[owners, lists.class_members[listed]] = lists.class_shares[listed]
    if voting == "majority":
        rows[mixed] = shares.argmax(axis=1)
        return rows, np.eye(n_classes)
    rows[mixed] = n_classes + np.arange(len(mixed))
    return rows, np.vstack([np.eye(n_classes), shares])


def _describe_trees(lists: ForestLists, uses_sets: Array, leaf_values: Floats) -> dict[str, Any]:
    """TreeEnsemble's attributes. Each tree is a target of its own, which gets its leaf's value."""
    is_leaf, sizes, roots = lists.is_leaf, lists.tree_sizes, starts_of(lists.tree_sizes)
    # Questions and leaves are numbered apart. ONNX Runtime 1.23 misreads a root whose two answers
    # have one number, even if only one is a leaf. So the leaves start after two unused ones, which
    # keeps them ahead of the questions; and a lone leaf gets a question that leads to it or a copy.
    asks = ~is_leaf
    asks[roots] = True
    is_real, question_numbers = ~is_leaf[asks], asks.cumsum() - 1
    numbers = np.where(is_leaf, is_leaf.cumsum() - 1 + _UNUSED_LEAVES, question_numbers)

    def spread(values: Array, where: Array = is_real) -> Array:
        """An item for each question: these values `where` it says, and 0 elsewhere."""
        padded = np.zeros(len(is_real), values.dtype)
        padded[where] = values
        return padded

    left = np.flatnonzero(asks) + spread(lists.child)
    orders = find_orders(lists)
    is_cut = spread(orders >= 0)
    right, is_set = left + is_real, spread(uses_sets[lists.column]) & ~is_cut
    thresholds = spread(lists.threshold, is_real & ~is_set & ~is_cut)
    thresholds[is_set], thresholds[is_cut] = -np.inf, lists.cut
    modes = np.where(spread(lists.high_left, is_cut), _ABOVE, _AT_MOST)
    # A set with no levels asks only "is it missing?", which a threshold below every level does too.
    has_members = spread(lists.set_sizes > 0, is_set)
    members = lists.set_members.astype(np.float64)
    # A NaN ends each set that has members.
    members = np.insert(members, np.unique(lists.set_sizes.cumsum(dtype=np.int64)), np.nan)
    members = members[1:] if len(members) and np.isnan(members[0]) else members
    lone = numbers[left[~is_real]] - _UNUSED_LEAVES
    false_ids = numbers[right]
    false_ids[~is_real] = _UNUSED_LEAVES + len(leaf_values) + np.arange(len(lone))
    leaves = np.concatenate([np.zeros(_UNUSED_LEAVES, int), np.arange(len(leaf_values)), lone])
    return {
        "n_targets": len(sizes),
        "tree_roots": question_numbers[roots],
        "nodes_featureids": spread(np.where(orders < 0, lists.column, len(uses_sets) + orders)),
        "nodes_modes": _tensor(np.where(has_members, _MEMBER, modes).astype(np.uint8)),
        "nodes_splits": _tensor(thresholds),
        "nodes_missing_value_tracks_true": spread(lists.missing_left) & ~is_cut,
        "nodes_truenodeids": numbers[left],
        "nodes_trueleafs": is_leaf[left],
        "nodes_falsenodeids": false_ids,
        "nodes_falseleafs": is_leaf[right],
        "membership_values": _tensor(members) if len(members) else None,
        "leaf_targetids": np.repeat(np.arange(len(sizes)), sizes // 2 + 1)[leaves],
        "leaf_weights": _tensor(leaf_values[leaves]),
    }


def _add_tree_by_tree(n_classes: int, n_sums: int) -> list[Any]:
    """Trees whose leaves hold numbers come in rounds, with a tree for each sum."""
    from onnx import TensorProto, helper

    if n_classes:
        steps = [
            _node("Cast", "leaf", "row", to=TensorProto.INT64),
            _node("Gather", "shares row", "vote"),
        ]
        start, scanned, item = [], "leaves", _doubles("leaf", "rows")
    else:
        steps, start = [], [_node("Reshape", "leaves in_rounds", "rounds")]
        scanned, item = "rounds", _doubles("vote", "rows", n_sums)
    before, after = (_doubles(name, "rows", n_sums) for name in ("before", "after"))
    steps.append(_node("Add", "before vote", "after"))
    body = helper.make_graph(steps, "add_tree", [before, item], [after])
    scan = {"body": body, "num_scan_inputs": 1, "scan_input_axes": [1]}
    return [*start, _node("Scan", f"zeros {scanned}", "total", **scan)]


def _apply_link(link: Link, output: str) -> tuple[list[Any], dict[str, Array]]:
    """The steps from the summed votes to `output`, and their constants."""
    if link == "identity":
        return [_node("Div", "total divisor", output)], {}
    steps = [_node("Div", "total divisor", "raw")]
    if link == "softmax":
        return [*steps, _node("Softmax", "raw", output, axis=1)], {}
    if link == "logistic":  # the first class has a raw score of 0
        steps.append(_node("Concat", "zeros raw", "both", axis=1))
        return [*steps, _node("Softmax", "both", output, axis=1)], {}
    steps += [_node("Clip", "raw lowest highest", "exponent"), _node("Exp", "exponent", output)]
    return steps, {"lowest": np.array(-LARGEST_EXPONENT), "highest": np.array(LARGEST_EXPONENT)}


def _decide(model: Model) -> tuple[list[Any], dict[str, Array]]:
    """The steps from the probabilities to the index of a class, and their constants."""
    if model.threshold in (None, EVEN):
        return [_node("ArgMax", "probabilities", "winner", axis=1, keepdims=0)], {}
    steps = [
        _node("Gather", "probabilities positive", "chance", axis=1),
        _node("GreaterOrEqual", "chance threshold", "is_flagged"),
        _node("Where", "is_flagged positive negative", "winner"),
    ]
    positive = positive_of(model.schema)
    values = {"positive": positive, "negative": 1 - positive, "threshold": model.threshold}
    return steps, {name: np.array(value) for name, value in values.items()}


def _node(operator: str, inputs: str, output: str, **attributes: Any) -> Any:
    """An attribute that is an array is a list of whole numbers."""
    from onnx import AttributeProto, helper

    lists = {name: it for name, it in attributes.items() if isinstance(it, np.ndarray)}
    others = {name: it for name, it in attributes.items() if name not in lists}
    node = helper.make_node(operator, inputs.split(), [output], **others)
    for name, numbers in lists.items():  # make_node would check the type of each, in Python
        node.attribute.add(name=name, type=AttributeProto.INTS, ints=numbers.astype(int).tolist())
    return node


def _tensor(array: Array, name: str = "") -> Any:
    from onnx import numpy_helper

    return numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)


def _doubles(name: str, *shape: int | str) -> Any:
    from onnx import TensorProto, helper

    return helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape)
