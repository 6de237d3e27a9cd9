import adios2
import numpy as np

with adios2.Stream("values.bp", "w") as stream:
    for _ in stream.steps(3):
        stream.write("values", np.arange(4.0), [4], [0], [4])
