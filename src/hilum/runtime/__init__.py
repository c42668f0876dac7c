"""Running a stored network in PyTorch, OpenVINO or ONNX Runtime."""
