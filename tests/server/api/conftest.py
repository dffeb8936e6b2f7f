from gate_support import gatepost, project

__all__ = ["gatepost", "project"]
