"""A client for gamserve: fit, read and use generalized additive models over HTTP."""

from gamserve_client.client import Client
from gamserve_client.errors import GamserveError, NoAnswerError, ServiceError, ServiceWarning
from gamserve_client.model import Model
from gamserve_client.replies import Curve, Dataset, Picture
from gamserve_client.tables import File

__all__ = [
    "Client",
    "Curve",
    "Dataset",
    "File",
    "GamserveError",
    "Model",
    "NoAnswerError",
    "Picture",
    "ServiceError",
    "ServiceWarning",
]
