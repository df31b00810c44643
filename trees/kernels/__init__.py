"""The compiled code. Kernels take arrays and fill arrays; `trees.models` gives them their memory.

    runtime/   what kernels are written with; imports none of the others
    nodes.py   how a fitted forest lies in memory; start here
    grow/      fitting: the exact split search
    boost/     boosting on bins; it borrows the draws and the midpoints of grow/
    predict/   sending rows down fitted trees
    analyze/   passes over fitted nodes, for pruning and scoring

grow/, predict/ and analyze/ never import each other.
"""
