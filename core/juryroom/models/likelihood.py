"""Superseded by `Client.log_probabilities`."""

from juryroom.models.client import Client

read = Client.log_probabilities
