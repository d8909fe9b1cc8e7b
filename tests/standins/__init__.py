"""Strict local stand-ins for Slack, Discord and the model providers."""

from .answers import Call, Cut, Fail, Hold, Slow
from .chat import Modal, Post, Said
from .discord import Discord
from .model import Model
from .model_requests import Request
from .slack import Slack
from .slack_home import Home
from .waiting import until

__all__ = [
    "Call",
    "Cut",
    "Discord",
    "Fail",
    "Hold",
    "Home",
    "Modal",
    "Model",
    "Post",
    "Request",
    "Said",
    "Slack",
    "Slow",
    "until",
]
