"""Sending requests: within a budget, to one host, with the key kept out of everything else."""

from ..errors import ApiError, BudgetExceeded
from .budget import Budget, Ceiling, Spend

__all__ = ["ApiError", "Budget", "BudgetExceeded", "Ceiling", "Spend"]
