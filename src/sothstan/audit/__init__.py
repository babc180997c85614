"""Checking many targets at once."""

from .assembly import AuditResult, merge, open_audit, rescore
from .run import Audit
from .targets import Target, read_targets

__all__ = ["Audit", "AuditResult", "Target", "merge", "open_audit", "read_targets", "rescore"]
