"""onnxruntime's prediction, on one thread."""

import numpy as np
import onnxruntime


def run(values):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(values["MODEL"], options).run(None, {"features": np.load(values["ROWS"])})
