from gate_support import gatepost

__all__ = ["gatepost"]
