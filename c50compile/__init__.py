"""Learn decision trees and rulesets, and compile them to Python, SQL, C and ONNX."""

__version__ = "0.1.0"
