"""Starting and stopping the service as a user would: in a process of its own."""

from stack.program import all_end, eventually, free_port
from stack.service import Server

__all__ = ["Server", "all_end", "eventually", "free_port"]
