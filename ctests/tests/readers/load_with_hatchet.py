"""Print each call path that Hatchet finds in a folder, with its calls and inclusive time."""

import sys

import hatchet

frame = hatchet.GraphFrame.from_tau(sys.argv[1])
frame.tree()  # Raises unless the rows form a tree.
for index, row in frame.dataframe.iterrows():
    node = index[0] if isinstance(index, tuple) else index
    path = " => ".join(step.frame["name"] for step in node.path())
    print(path, int(row["Calls"]), row["time (inc)"], sep="\t")
